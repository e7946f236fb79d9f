//! How far the heap may grow before the next major collection, and how near it is to its limit.

use super::chunk::CHUNK_BYTES;

/// The old generation may grow to this before its first major collection.
const LEAST_THRESHOLD: usize = 16 << 20;
/// A heap may triple between major collections, but grows by no more than this and half its size.
const FREE_GROWTH: usize = 32 << 20;
/// Even the smallest limit has this much of a reserve.
const LEAST_RESERVE: usize = 1 << 20;
/// What may be added between collections once the reserve has gone: enough to let go of something.
pub const RATION: usize = 32 << 10;

/// The rows of the table in `runtime::collection`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fullness {
    Within,
    InReserve,
    Rationed,
    Choked,
}

impl Fullness {
    pub fn of(live: usize, limit: usize) -> Self {
        match live.saturating_sub(limit) {
            0 => Self::Within,
            over if over <= limit / 2 + LEAST_RESERVE => Self::InReserve,
            over if over <= limit + 4 * LEAST_RESERVE => Self::Rationed,
            _ => Self::Choked,
        }
    }
}

/// The sizes of the old generation that call for a major collection.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub bytes: usize,
    /// With its holes, which may be of no use to the objects that come.
    pub footprint: usize,
}

impl Thresholds {
    /// `others` is what else counts against the limit. The other heaps hear of this one's size only at
    /// a major collection, so it may then grow by less between two.
    pub fn after(live: usize, others: usize, limit: usize) -> Self {
        let wanted = (live + (2 * live).min(FREE_GROWTH + live / 2)).max(LEAST_THRESHOLD);
        let wanted = if others == 0 { wanted } else { wanted.min(live + limit / 16) };
        let is_rationed = Fullness::of(live + others, limit) >= Fullness::Rationed;
        let step = if is_rationed { RATION } else { limit / 16 };
        let bytes = wanted.min(limit.saturating_sub(others).max(live + step));
        Self { bytes, footprint: bytes + bytes / 16 + 2 * CHUNK_BYTES }
    }
}

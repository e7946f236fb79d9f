//! The names that `cond-expand` and `(features)` share.

pub const PROCESSOR: &str =
    if cfg!(target_arch = "x86_64") { "x86-64" } else { std::env::consts::ARCH };

/// What `cond-expand` can test, and `(features)` returns.
pub const FEATURES: &[&str] = &[
    "r7rs",
    "segue",
    "exact-closed",
    "exact-complex",
    "ieee-float",
    "full-unicode",
    "ratios",
    "srfi-1",
    "srfi-69",
    "srfi-132",
    "srfi-151",
    "srfi-157",
    "srfi-158",
    "posix",
    std::env::consts::FAMILY,
    std::env::consts::OS,
    PROCESSOR,
    "little-endian",
];

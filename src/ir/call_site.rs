//! What a call knows besides its callee and its operands.

use std::ops::Deref;

use crate::datum::Site;

#[derive(Clone, Debug)]
pub struct CallSite {
    /// For messages only.
    pub position: Site,
    /// How many of the innermost `handle` marks an error from this call must not see. It is zero
    /// except in a handler's clause that has been unfolded at its operation: the clause then runs
    /// above marks that it should find gone.
    pub hidden_handlers: u32,
    pub pausing: Pausing,
}

/// Whether the computation can be paused just before a call. `optimize::pauses` decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pausing {
    #[default]
    Never,
    Allowed,
    /// The callee is a loop that begins by testing `%interrupted?`, so the call needs no poll at all.
    InCallee,
}

impl From<Site> for CallSite {
    fn from(position: Site) -> Self {
        Self { position, hidden_handlers: 0, pausing: Pausing::Never }
    }
}

impl Deref for CallSite {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.position
    }
}

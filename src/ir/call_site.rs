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
}

impl From<Site> for CallSite {
    fn from(position: Site) -> Self {
        Self { position, hidden_handlers: 0 }
    }
}

impl Deref for CallSite {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.position
    }
}

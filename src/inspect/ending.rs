//! How a traced program ended.

use crate::datum::Span;

pub enum Ending {
    Finished,
    Exited(u8),
    /// With the call at which the error was raised.
    Failed {
        message: String,
        call: Option<Span>,
    },
    /// By its name.
    Signalled(&'static str),
}

impl Ending {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Exited(_) => "exited",
            Self::Failed { .. } => "failed",
            Self::Signalled(_) => "signalled",
        }
    }

    pub(super) fn call(&self) -> Option<&Span> {
        match self {
            Self::Failed { call, .. } => call.as_ref(),
            _ => None,
        }
    }

    pub(super) fn sentence(&self) -> String {
        match self {
            Self::Finished => "The program finished.".into(),
            Self::Exited(status) => format!("The program exited with status {status}."),
            Self::Failed { message, .. } => format!("The program failed: {message}"),
            Self::Signalled(name) => format!("The program was stopped by {name}."),
        }
    }
}

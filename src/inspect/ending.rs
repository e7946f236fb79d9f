//! How a traced program ended.

use crate::datum::Span;
use crate::runtime::Backtrace;

pub enum Ending {
    Finished,
    Exited {
        status: u8,
        call: Option<Span>,
    },
    Failed {
        message: String,
        backtrace: Backtrace,
    },
    Signalled(&'static str),
    /// The reader of its standard output went away.
    Unread,
}

impl Ending {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::Exited { .. } => "exited",
            Self::Failed { .. } => "failed",
            Self::Signalled(_) | Self::Unread => "stopped",
        }
    }

    pub(super) fn call(&self) -> Option<&Span> {
        match self {
            Self::Exited { call, .. } => call.as_ref(),
            Self::Failed { backtrace, .. } => backtrace.calls.first().map(|(site, _)| site.span()),
            _ => None,
        }
    }

    pub(super) fn sentence(&self) -> String {
        match self {
            Self::Finished => "The program finished.".into(),
            Self::Exited { status, .. } => format!("The program exited with status {status}."),
            Self::Failed { message, .. } => format!("The program failed: {message}"),
            Self::Signalled(name) => format!("The program was stopped by {name}."),
            Self::Unread => "The program was stopped, since nothing reads its output.".into(),
        }
    }
}

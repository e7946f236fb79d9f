//! Why a primitive did not return a value.

use super::Value;
use crate::primitive::Primitive;

/// Boxed, so that a primitive's result fits in two registers.
#[derive(Debug)]
pub struct Failure(pub(super) Box<Cause>);

#[derive(Debug)]
pub(super) enum Cause {
    /// Raise an error object. With `collect_first`, do so only if the primitive fails again after a
    /// collection.
    Error {
        kind: ErrorKind,
        message: String,
        irritants: Vec<Value>,
        blamed: bool,
        collect_first: bool,
    },
    /// Collect and call the primitive once more; if it fails again, raise `Exhaustion`.
    OutOfMemory,
    /// Park the thread until an event of the reactor, and then make the same call again. With no
    /// event, see to the time limits instead.
    Blocked { event: Option<usize>, primitive: Value, arguments: Vec<Value> },
    /// Run the cleanups and no handler, and then exit.
    Quit,
    /// Run no more Scheme.
    Stop(Stop),
}

/// Why a run ended with no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Exit(u8),
    /// An error that nothing caught has been reported.
    Failed,
    /// By [`Interrupter::terminate`](super::Interrupter::terminate).
    Terminated,
    /// The host's deadline has passed.
    TimedOut,
}

/// What the predicates on error objects tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    General,
    File,
    Read,
    /// The irritant is the name of a variable that is defined nowhere.
    Unbound,
    /// The stack or the heap has reached its limit.
    Exhaustion,
    Interrupt,
    Violation,
    Deadlock,
}

impl ErrorKind {
    /// The symbol that stands for the kind in `scheme/core/exceptions.scm`.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::General => "general",
            Self::File => "file",
            Self::Read => "read",
            Self::Unbound => "unbound",
            Self::Exhaustion => "exhaustion",
            Self::Interrupt => "interrupt",
            Self::Violation => "violation",
            Self::Deadlock => "deadlock",
        }
    }
}

impl Failure {
    /// The message will get the primitive's name in front, less any leading `%`.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>, irritants: &[Value]) -> Self {
        let (message, irritants) = (message.into(), irritants.into());
        Self(Box::new(Cause::Error {
            kind,
            message,
            irritants,
            blamed: false,
            collect_first: false,
        }))
    }

    #[cold]
    pub fn error(message: impl Into<String>, irritants: &[Value]) -> Self {
        Self::new(ErrorKind::General, message, irritants)
    }

    /// `expected("a pair", five)` in `car` reads "car: expected a pair, got 5".
    #[cold]
    pub fn expected(what: &str, got: Value) -> Self {
        Self::error(format!("expected {what}, got"), &[got])
    }

    pub fn value_count(expected: usize, got: usize) -> Self {
        let plural = if expected == 1 { "" } else { "s" };
        Self::plain(
            ErrorKind::General,
            format!("expected {expected} value{plural}, got {got}"),
            &[],
        )
    }

    #[cold]
    pub fn out_of_memory() -> Self {
        Self(Box::new(Cause::OutOfMemory))
    }

    pub fn exit(status: u8) -> Self {
        Stop::Exit(status).into()
    }

    pub(super) fn quit() -> Self {
        Self(Box::new(Cause::Quit))
    }

    /// An error whose message names no primitive.
    pub fn plain(kind: ErrorKind, message: impl Into<String>, irritants: &[Value]) -> Self {
        let (message, irritants) = (message.into(), irritants.into());
        Self(Box::new(Cause::Error {
            kind,
            message,
            irritants,
            blamed: true,
            collect_first: false,
        }))
    }

    /// Whether to collect and call the primitive once more.
    pub fn wants_collection(&self) -> bool {
        matches!(*self.0, Cause::OutOfMemory | Cause::Error { collect_first: true, .. })
    }

    /// For the failure of a primitive that opens a file or a socket. If descriptors have run out,
    /// it asks for a collection, which closes the ports that are unreachable.
    pub fn in_opening(self) -> Self {
        let is_curable = matches!(*self.0, Cause::Error { .. }) && super::port::lacks_descriptors();
        if is_curable { self.after_collecting() } else { self }
    }

    /// An error that a collection may cure.
    pub fn after_collecting(mut self) -> Self {
        if let Cause::Error { collect_first, .. } = &mut *self.0 {
            *collect_first = true;
        }
        self
    }

    /// The primitive must have done nothing that it cannot do again.
    pub(super) fn blocked(event: usize) -> Self {
        Self::to_be_retried(Some(event))
    }

    pub(super) fn to_be_retried(event: Option<usize>) -> Self {
        Self(Box::new(Cause::Blocked { event, primitive: Value::FALSE, arguments: Vec::new() }))
    }

    pub(super) fn is_blocked(&self) -> bool {
        matches!(*self.0, Cause::Blocked { .. })
    }

    pub(super) fn is_file_error(&self) -> bool {
        matches!(*self.0, Cause::Error { kind: ErrorKind::File, .. })
    }

    /// Names the primitive in an error, and notes a call that is to be made again. `callee` is the
    /// primitive as a procedure.
    #[cold]
    #[inline(never)]
    pub(super) fn of_primitive(mut self, which: Primitive, callee: Value, given: &[Value]) -> Self {
        if let Cause::Blocked { primitive, arguments, .. } = &mut *self.0 {
            (*primitive, *arguments) = (callee, given.into());
        }
        self.blamed_on(which.name().trim_start_matches('%'))
    }

    /// Puts `who` before an error's message, unless someone is there already.
    pub fn blamed_on(mut self, who: &str) -> Self {
        if let Cause::Error { message, blamed: blamed @ false, .. } = &mut *self.0 {
            *message = format!("{who}: {message}");
            *blamed = true;
        }
        self
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self(Box::new(Cause::Stop(stop)))
    }
}

//! Why a call gave no value.

use std::fmt;
use std::sync::Arc;

use crate::datum::{Diagnostic, Site};
use crate::runtime::{self, Uncaught};

/// The result of anything that an [`Engine`](super::Engine) does.
///
/// ```
/// fn answer(engine: &segue::Engine) -> segue::Result<i64> {
///     engine.eval("(* 6 7)")
/// }
/// assert_eq!(answer(&segue::Engine::new()?)?, 42);
/// # Ok::<(), segue::Error>(())
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Source = Arc<dyn std::error::Error + Send + Sync>;

/// An error from Scheme or from the host. It can go to any thread.
///
/// `{}` shows the message, and `{:#}` the backtrace too. A host function that returns an error
/// which came from Scheme raises the same object again.
///
/// ```
/// let engine = segue::Engine::new()?;
/// let error = engine.eval::<()>("(define (f x) (+ 1 (car x)))\n(display (f 5))").unwrap_err();
/// assert_eq!(error.to_string(), "car: expected a pair, got 5");
/// assert!(format!("{error:#}").contains("\n  f at <eval>:1:20"));
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(pub(super) Arc<Details>);

#[derive(Clone)]
pub(super) struct Details {
    pub kind: ErrorKind,
    pub message: String,
    pub backtrace: Vec<Frame>,
    pub source: Option<Source>,
}

/// What sort of thing went wrong.
///
/// ```
/// # use segue::{Engine, ErrorKind};
/// let engine = Engine::new()?;
/// assert_eq!(engine.eval::<()>("(if)").unwrap_err().kind(), ErrorKind::Syntax);
/// assert_eq!(engine.eval::<()>("(exit 3)").unwrap_err().kind(), ErrorKind::Exit(3));
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text could not be read or expanded. None of it has run.
    Syntax,
    /// An object was raised, and nothing handled it.
    Raised,
    /// A value is not of the type that was asked for.
    Conversion,
    /// The host made it, with [`Error::new`].
    Host,
    /// Memory or stack has run out.
    Exhausted,
    /// By an [`Interrupter`](super::Interrupter).
    Interrupted,
    /// A time limit has passed. See [`Engine::within`](super::Engine::within).
    TimedOut,
    /// Control is leaving this host function, which should return. The escape goes on when it does.
    Escape,
    /// The code called `exit` with this status.
    Exit(u8),
    /// An image was refused.
    Image,
    /// The engine cannot do this: the value is another engine's, say, or there is no compiler.
    Misuse,
}

/// A call in a backtrace.
///
/// ```
/// let engine = segue::Engine::new()?;
/// let error = engine.eval::<()>("(define (f) (car 0))\n(f)").unwrap_err();
/// let frame = &error.backtrace()[0];
/// assert_eq!((frame.procedure.as_deref(), frame.line), (Some("f"), 1));
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The procedure that makes the call, or none at top level.
    pub procedure: Option<String>,
    /// The name of the source.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// How often it recurs nearby. The middle of a huge stack is not counted.
    pub count: usize,
}

impl Error {
    /// An error of the host's, from a message or any other error.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// engine.define_function("parse", |_, (text,): (String,)| {
    ///     text.parse::<i64>().map_err(segue::Error::new)
    /// })?;
    /// let error = engine.eval::<i64>(r#"(parse "")"#).unwrap_err();
    /// assert_eq!(error.to_string(), "parse: cannot parse integer from empty string");
    /// assert!(error.downcast_ref::<std::num::ParseIntError>().is_some());
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn new(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let cause: Source = cause.into().into();
        let (message, source) = (cause.to_string(), Some(cause));
        Self(Arc::new(Details { kind: ErrorKind::Host, message, backtrace: Vec::new(), source }))
    }

    /// What sort of error this is.
    ///
    /// ```
    /// assert_eq!(segue::Error::new("no").kind(), segue::ErrorKind::Host);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The calls that were waiting when it was raised, innermost first. The middle of a long one is
    /// left out.
    ///
    /// ```
    /// let engine = segue::Engine::new()?;
    /// let error = engine.eval::<()>("\n\n(raise 'oops)").unwrap_err();
    /// assert_eq!(error.backtrace()[0].line, 3);
    /// # Ok::<(), segue::Error>(())
    /// ```
    pub fn backtrace(&self) -> &[Frame] {
        &self.0.backtrace
    }

    /// What [`Error::new`] was given, even after the error has passed through Scheme.
    ///
    /// ```
    /// let error = segue::Error::new(std::fmt::Error);
    /// assert_eq!(error.downcast_ref(), Some(&std::fmt::Error));
    /// ```
    pub fn downcast_ref<T: std::error::Error + 'static>(&self) -> Option<&T> {
        self.0.source.as_ref()?.downcast_ref()
    }

    #[cold]
    pub(crate) fn of(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Arc::new(Details { kind, message, backtrace: Vec::new(), source: None }))
    }

    pub(super) fn rejected(fault: Diagnostic) -> Self {
        let help = fault.help.map_or(String::new(), |help| format!("; {help}"));
        Self::of(ErrorKind::Syntax, format!("{}: {}{help}", fault.span, fault.message))
    }

    pub(super) fn with_prefix(&self, prefix: &str) -> Self {
        let message = format!("{prefix}: {}", self.0.message);
        Self(Arc::new(Details { message, ..Details::clone(&self.0) }))
    }
}

impl Frame {
    pub(super) fn of(site: &Site, count: usize) -> Self {
        let (line, column) = site.span().line_and_column();
        let procedure = site.procedure().map(ToString::to_string);
        Self { procedure, file: site.span().source.name.clone(), line, column, count }
    }
}

impl From<&Uncaught> for Details {
    fn from(error: &Uncaught) -> Self {
        let kind = match error.kind {
            runtime::ErrorKind::Exhaustion => ErrorKind::Exhausted,
            runtime::ErrorKind::Interrupt => ErrorKind::Interrupted,
            _ => ErrorKind::Raised,
        };
        let backtrace = error.backtrace.calls.iter().map(|(site, count)| Frame::of(site, *count));
        Self { kind, message: error.message.clone(), backtrace: backtrace.collect(), source: None }
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::new(cause)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        let shown = if f.alternate() { self.backtrace() } else { &[] };
        shown.iter().try_for_each(|frame| write!(f, "\n  {frame}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self:#}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        // The message is that of the host's error already.
        self.0.source.as_ref()?.source()
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { procedure, file, line, column, count } = self;
        write!(f, "{} at {file}:{line}:{column}", procedure.as_deref().unwrap_or("top level"))?;
        if *count > 1 { write!(f, " ({count} times)") } else { Ok(()) }
    }
}

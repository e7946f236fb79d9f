//! Raising failures as Scheme errors, and reporting those that nothing catches.

use std::fmt::Write;

use super::failed_threads::Note;
use super::failure::Cause;
use super::host::Held;
use super::{ErrorKind, Failure, Mutator, Origin, Size, Stop, Value};
use crate::datum::Site;

/// An error that ends the program, or the REPL's entry.
#[derive(Debug)]
pub struct Uncaught {
    pub message: String,
    pub backtrace: Backtrace,
    /// The name that is defined nowhere, if that is the error.
    pub unbound: Option<String>,
    /// Only the kinds that the host tells apart are kept. Any other becomes `General`.
    pub kind: ErrorKind,
    /// The object, and the string that its message was made from.
    pub raised: Option<Held>,
    pub text: Option<Held>,
    /// That of the thread, if this is the failure of one in an engine.
    pub origin: Option<Origin>,
    /// The thread is not one of the current call's.
    pub is_unrelated: bool,
    /// It is the failure of a thread that was never joined.
    pub is_unjoined: bool,
}

impl Uncaught {
    fn new(kind: ErrorKind, message: String, backtrace: Backtrace) -> Self {
        let (unbound, raised, text, origin, is_unrelated, is_unjoined) = Default::default();
        Self { message, backtrace, unbound, kind, raised, text, origin, is_unrelated, is_unjoined }
    }
}

/// The user's calls in a continuation, innermost first, short enough to read.
#[derive(Clone, Debug, Default)]
pub struct Backtrace {
    /// Each with how often it recurs nearby.
    pub calls: Vec<(Site, usize)>,
    /// How many calls were left out, after the first `Backtrace::INNERMOST`.
    pub omitted: usize,
    /// The middle of a huge stack was not looked at, so the counts are too low.
    pub is_partial: bool,
}

/// The calls in the user's source, including inlined ones. One use of a macro may expand to several
/// nested calls at one position. They count once, unless the same call appears again, which means
/// recursion.
fn written<'a>(sites: impl Iterator<Item = &'a Site>) -> impl Iterator<Item = &'a Site> {
    let mut run: Vec<&Site> = Vec::new();
    sites.flat_map(Site::chain).filter(|site| !site.span().source.builtin).filter(move |&site| {
        let continues = run.first().is_some_and(|first| first.is_at(site))
            && !run.iter().any(|earlier| earlier.is_same_operation(site));
        if !continues {
            run.clear();
        }
        run.push(site);
        !continues
    })
}

impl Backtrace {
    pub const INNERMOST: usize = 16;
    const OUTERMOST: usize = 8;

    pub fn of<'a>(sites: impl Iterator<Item = &'a Site>) -> Self {
        let mut trace = Self::default();
        // A record's procedures have no text but their names, so their callers are to blame.
        let is_generated = |site: &&Site| {
            site.procedure().is_some_and(|name| name.as_str() == site.span().opening())
        };
        let sites = written(sites).skip_while(is_generated).enumerate();
        // Where the error is, even a tail call is worth showing.
        for (_, site) in sites.filter(|(index, site)| *index == 0 || !site.is_tail()) {
            // Merging with any recent call, not just the last, also shortens a mutual recursion.
            let mut recent = trace.calls.iter_mut().rev().take(Self::OUTERMOST);
            match recent.find(|(earlier, _)| earlier.is_at(site)) {
                Some((_, count)) => *count += 1,
                None => trace.push((site.clone(), 1)),
            }
        }
        trace
    }

    fn push(&mut self, call: (Site, usize)) {
        self.calls.push(call);
        if self.calls.len() > Self::INNERMOST + Self::OUTERMOST {
            self.omitted += self.calls.remove(Self::INNERMOST).1;
        }
    }

    pub(super) fn followed_by(&self, outer: Self) -> Self {
        let (omitted, is_partial) =
            (self.omitted + outer.omitted, self.is_partial || outer.is_partial);
        let mut whole = Self { calls: self.calls.clone(), omitted, is_partial };
        outer.calls.into_iter().for_each(|call| whole.push(call));
        whole
    }

    pub(super) fn has_calls_of(&self, other: &Self) -> bool {
        self.calls.len() == other.calls.len()
            && self.calls.iter().zip(&other.calls).all(|((own, _), (site, _))| own.is_at(site))
    }
}

impl Mutator {
    /// The procedure and arguments that raise a failure in Scheme, unless it ends the run.
    pub fn error_call(&mut self, failure: Failure) -> Result<(Value, [Value; 3]), Stop> {
        self.interrupts.release();
        let (kind, message, irritants) = match *failure.0 {
            Cause::Stop(stop) => return Err(stop),
            Cause::Quit => {
                self.begin_ending();
                let arguments = [self.heap.symbol("quit"), Value::FALSE, Value::NULL];
                let hook = Some(self.hooks.error).filter(|hook| hook.is_true());
                return hook.map(|hook| (hook, arguments)).ok_or(Stop::Exit(0));
            }
            Cause::Blocked { event, primitive, arguments } => {
                let arguments = self.heap.list(&arguments);
                let hook = if event.is_some() { self.hooks.blocked } else { self.hooks.overdue };
                return Ok((hook, [event.unwrap_or(0).into(), primitive, arguments]));
            }
            Cause::Error { kind, message, irritants, .. } => (kind, message, irritants),
            Cause::OutOfMemory => (ErrorKind::Exhaustion, self.out_of_memory(), Vec::new()),
        };
        match self.heap.string_from(&message) {
            Ok(text) if self.hooks.error.is_true() => Ok((
                self.hooks.error,
                [self.heap.symbol(kind.name()), text, self.heap.list(&irritants)],
            )),
            _ => Err(self.fail(kind, &message, None)),
        }
    }

    fn out_of_memory(&self) -> String {
        format!("out of memory: the heap is limited to {}", Size(self.limits.max_memory))
    }

    pub fn stack_overflow(&self) -> Failure {
        let message =
            format!("stack overflow: the stack is limited to {}", Size(self.limits.max_stack));
        Failure::plain(ErrorKind::Exhaustion, message, &[])
    }

    /// A failure in something that the host itself asked for, as an error that was never raised.
    pub fn explain(&self, failure: Failure) -> Result<Uncaught, Stop> {
        let (kind, message) = match *failure.0 {
            Cause::Stop(stop) => return Err(stop),
            Cause::Quit => return Err(Stop::Exit(0)),
            Cause::Error { kind, message, .. } => (kind, message),
            Cause::OutOfMemory => (ErrorKind::Exhaustion, self.out_of_memory()),
            Cause::Blocked { .. } => unreachable!("only a primitive waits for a socket"),
        };
        Ok(Uncaught::new(kind, message, Backtrace::default()))
    }

    /// Until a program sets the hook again, a failure is reported and ends the run.
    pub fn forget_error_hook(&mut self) {
        self.hooks.error = Value::FALSE;
    }

    /// Reports a failure that came while no program was running.
    pub fn abandon(&mut self, failure: Failure) -> Stop {
        self.forget_error_hook();
        self.error_call(failure).err().unwrap_or(Stop::Failed)
    }

    /// Reports a lack of room that cannot be raised. Without a backtrace, it takes the stack's.
    pub fn give_up(&mut self, message: &str, backtrace: Option<Backtrace>) -> Stop {
        self.fail(ErrorKind::Exhaustion, message, backtrace)
    }

    fn fail(&mut self, kind: ErrorKind, message: &str, backtrace: Option<Backtrace>) -> Stop {
        let backtrace = backtrace.unwrap_or_else(|| self.machine_backtrace());
        self.tell_host(&Uncaught::new(kind, message.into(), backtrace));
        Stop::Failed
    }

    pub(super) fn machine_backtrace(&self) -> Backtrace {
        let (frames, is_partial) = self.stack.frames_at_the_ends();
        Backtrace { is_partial, ..Backtrace::of(self.positions.sites(frames)) }
    }

    pub fn report(&mut self, arguments: &[Value], backtrace: Backtrace) {
        let error = self.describe(arguments, backtrace);
        self.tell_host(&error);
    }

    /// `arguments` are those of `%report`: the kind, the message, the irritants and the object.
    pub(super) fn describe(&mut self, arguments: &[Value], backtrace: Backtrace) -> Uncaught {
        const MOST_IRRITANTS: usize = 20;
        let irritants = arguments[2].to_elements().unwrap_or_default();
        let mut message = self.message(arguments[1]);
        for &irritant in irritants.iter().take(MOST_IRRITANTS) {
            write!(message, " {}", self.brief(irritant)).ok();
        }
        if irritants.len() > MOST_IRRITANTS {
            message.push_str(" ...");
        }
        let kinds = [ErrorKind::Unbound, ErrorKind::Exhaustion, ErrorKind::Interrupt];
        let kind = kinds.into_iter().find(|kind| arguments[0] == self.heap.symbol(kind.name()));
        let is_unbound = kind == Some(ErrorKind::Unbound);
        let name = irritants.first().and_then(|name| name.as_symbol()).filter(|_| is_unbound);
        let unbound = name.map(|name| self.heap.symbols.name(name).into());
        let raised = Some(self.hold(arguments[3]));
        let backtrace = self.whole_backtrace(arguments[3], backtrace);
        let (kind, text) = (kind.unwrap_or(ErrorKind::General), Some(self.hold(arguments[1])));
        Uncaught { unbound, raised, text, ..Uncaught::new(kind, message, backtrace) }
    }

    fn tell_host(&mut self, error: &Uncaught) {
        if !self.ports.stdout_at_line_start() && self.ports.stdout_is_terminal() {
            self.ports.write_stdout("\n").ok();
        }
        // The program's output comes before the report. An error here can be ignored, since the
        // final flush will fail too and report it.
        self.ports.flush(&self.heap).ok();
        self.host.report(error);
    }

    /// Notes the failure of a thread, and gives the note. `arguments` are those of `%note-failure`.
    pub fn note_failure(&mut self, arguments: &[Value], backtrace: Backtrace) -> Value {
        let origin = self.origin_of(arguments[4]);
        let recalled = self.recalled(arguments[3], &backtrace).cloned();
        let error = Uncaught { origin, is_unjoined: true, ..self.describe(arguments, backtrace) };
        self.workers.recalled.take_if(|_| recalled.is_some());
        let note = self.failed_threads.note(error, recalled);
        self.heap.add_outside(note.bytes());
        self.heap.resource(note)
    }

    /// For `join`, which raises the object of that note again.
    pub(super) fn dismiss_failure(&mut self, note: Value) {
        let Some(note) = self.heap.resource_of::<Note>(note) else { return };
        note.dismiss();
        if let Some(recalled) = &note.recalled {
            self.workers.recalled = Some(recalled.again_at(self.machine_backtrace()));
        }
    }

    /// Reports the failed threads that are left, and gives whether any failure since the last call is
    /// still unjoined.
    pub fn settle_failures(&self) -> bool {
        self.failed_threads.settle(&self.ports)
    }

    /// Has the threads that fail reported before the program blocks, and not only when it ends.
    pub fn report_failures_early(&self) {
        self.ports.report_before_waiting(self.failed_threads.clone());
    }

    /// The value of `(backtrace)`.
    pub fn backtrace_list(&mut self, sites: &[Site]) -> Result<Value, Failure> {
        let (mut entries, mut last) = (Vec::new(), None::<(&Site, Value)>);
        for site in written(sites.iter()).filter(|site| !site.is_tail()) {
            let entry = match last {
                Some((earlier, entry)) if earlier.is_at(site) => entry,
                _ => {
                    let name = site
                        .procedure()
                        .map_or(Value::FALSE, |name| self.heap.symbol(name.as_str()));
                    let file = self.heap.string_from(&site.span().source.name)?;
                    let (line, column) = site.span().line_and_column();
                    self.heap.list(&[name, file, line.into(), column.into()])
                }
            };
            last = Some((site, entry));
            entries.push(entry);
        }
        Ok(self.heap.list(&entries))
    }
}

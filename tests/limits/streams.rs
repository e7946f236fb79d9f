//! The standard streams of an engine: the host's own, and the process's.

use std::cell::RefCell;
use std::io::{self, BufRead, Read, Write};
use std::os::fd::AsRawFd;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use segue::{Engine, ErrorKind, Interrupter, Options};

use crate::common::alone::alone;

#[derive(Clone, Default)]
pub struct Captured(Arc<Mutex<Vec<u8>>>);

impl Captured {
    pub fn take(&self) -> String {
        String::from_utf8(std::mem::take(&mut self.0.lock().unwrap())).unwrap()
    }
}

impl Write for Captured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A stream that gives whatever its closure does with the length of a read or a write.
struct Scripted<F>(F);

impl<F: FnMut(usize) -> io::Result<usize>> Write for Scripted<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<F: FnMut(usize) -> io::Result<usize>> Read for Scripted<F> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0(bytes.len())
    }
}

#[test]
fn a_script_uses_the_streams_that_the_host_supplies() {
    let (output, error) = (Captured::default(), Captured::default());
    let options = Options::new().sandboxed(true).stdin("λ one\n(2 3)".as_bytes());
    let engine =
        Engine::with_options(options.stdout(output.clone()).stderr(error.clone())).unwrap();
    let seen = output.clone();
    engine.define_function("so-far", move |_, ()| Ok(seen.take())).unwrap();
    let program = "(display (read-line)) (write (so-far) (current-error-port)) (write (read))";
    engine.eval::<()>(program).unwrap();
    assert_eq!([error.take(), output.take()], ["\"λ one\"", "(2 3)"]);
    engine.eval::<()>("(display (read-char)) (car 0)").unwrap_err();
    assert_eq!(output.take(), "#<eof>");
}

#[test]
fn clones_of_options_share_their_streams_on_any_thread() {
    fn shareable<T: Clone + Send + Sync + UnwindSafe + RefUnwindSafe>(options: T) -> T {
        options
    }
    let output = Captured::default();
    let options = shareable(Options::new().stdin(&b"a\nb\n"[..]).stdout(output.clone()));
    for options in [options.clone(), options] {
        let echo = || Engine::with_options(options)?.eval::<()>("(display (read-line))");
        thread::spawn(echo).join().unwrap().unwrap();
    }
    assert_eq!(output.take(), "ab");
}

#[test]
fn a_stream_that_fails_panics_or_lies_leaves_the_engine_usable() {
    type Behaviour = fn(usize) -> io::Result<usize>;
    let behaviours: [(Behaviour, &str); 2] = [
        (|_| Err(io::Error::other("unplugged")), "unplugged"),
        (|_| panic!("on purpose"), "the host's stream panicked"),
    ];
    for (behaviour, reason) in behaviours {
        let stream = || Scripted(behaviour);
        let options = Options::new().stdin(stream()).stdout(stream()).stderr(stream());
        let engine = Engine::with_options(options).unwrap();
        for form in
            ["(read-char)", "(write 1 (current-error-port))", "(write 1) (flush-output-port)"]
        {
            let program = format!("(guard (e ((file-error? e) (error-object-message e))) {form})");
            assert!(engine.eval::<String>(&program).unwrap().ends_with(reason), "{form}");
        }
    }
    let liar = || Scripted(|length| Ok(length + 1));
    let engine = Engine::with_options(Options::new().stdin(liar()).stdout(liar())).unwrap();
    engine.eval::<()>("(display (make-string 100000)) (display 1)").unwrap();
    assert_eq!(engine.eval::<()>("(read-char)").unwrap_err().kind(), ErrorKind::Raised);
}

#[test]
fn a_stream_that_calls_an_engine_is_refused() {
    thread_local! {
        static ENGINES: RefCell<Vec<Engine>> = const { RefCell::new(Vec::new()) };
    }
    const WRITE: &str = "(write 1 (current-error-port))";
    let (sender, refusals) = std::sync::mpsc::channel();
    let options = Options::new().stderr(Scripted(move |length| {
        ENGINES.with_borrow(|engines| {
            engines.iter().for_each(|it| sender.send(it.eval::<()>(WRITE).unwrap_err()).unwrap());
        });
        Ok(length)
    }));
    ENGINES.set([options.clone(), options].map(|it| Engine::with_options(it).unwrap()).into());
    ENGINES.with_borrow(|engines| engines[0].eval::<()>(WRITE)).unwrap();
    assert_eq!(refusals.recv().unwrap().kind(), ErrorKind::Misuse);
    assert!(refusals.recv().unwrap().to_string().ends_with("the host's stream is already in use"));
    assert_eq!(ENGINES.take()[0].eval::<i64>("(+ 1 2)").unwrap(), 3);
}

/// Makes the process's standard input a pipe, and gives its other end.
fn feed_standard_input() -> io::PipeWriter {
    let (reader, writer) = io::pipe().unwrap();
    // SAFETY: `dup2` touches no memory, and standard input stays an open descriptor.
    assert_eq!(unsafe { libc::dup2(reader.as_raw_fd(), 0) }, 0);
    writer
}

#[test]
fn standard_input_is_empty_in_a_sandbox() {
    alone("limits::streams::standard_input_is_empty_in_a_sandbox", || {
        let mut writer = feed_standard_input();
        writer.write_all(b"secret\n").unwrap();
        let engine = Engine::with_options(Options::new().sandboxed(true)).unwrap();
        assert!(engine.eval::<bool>("(and (char-ready?) (eof-object? (read-line)))").unwrap());
        assert_eq!(io::stdin().lines().next().unwrap().unwrap(), "secret");
    });
}

#[test]
fn a_wait_for_standard_input_ends_and_loses_nothing() {
    alone("limits::streams::a_wait_for_standard_input_ends_and_loses_nothing", || {
        let (mut writer, engine) = (feed_standard_input(), Engine::new().unwrap());
        let read_line = engine.get("read-line").unwrap();
        writer.write_all(b"host\nscript\nbegun").unwrap();
        // This leaves the rest in the standard library's buffer, and the pipe empty.
        io::stdin().lock().read_line(&mut String::new()).unwrap();
        assert_eq!(engine.call::<String>(&read_line, ()).unwrap(), "script");
        for request in [Interrupter::terminate, Interrupter::interrupt] {
            let interrupter = engine.interrupter();
            thread::spawn(move || {
                thread::sleep(Duration::from_millis(50));
                request(&interrupter);
            });
            let error = engine.call::<()>(&read_line, ()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Interrupted);
        }
        writer.write_all(b" and ended\n").unwrap();
        assert_eq!(engine.call::<String>(&read_line, ()).unwrap(), "begun and ended");
    });
}

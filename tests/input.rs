//! Standard input, pipes and name lookups hold up only the thread that waits for them.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::thread;

use rustix::fs::{OFlags, fcntl_getfl};
use segue::{Engine, Options, Value};

use crate::common::alone::alone;
use crate::common::server::PATIENCE;
use crate::common::{Folder, Run, under_ulimit};

const MODES: [&str; 3] = ["-O1", "-O0", "--interpret"];

const PRELUDE: &str = "(import (segue) (segue net))
    (define (outcome thunk)
      (guard (e ((timeout? e) 'timeout) ((cancellation? e) 'cancelled) (else 'error)) (thunk)))
    (define (briefly thunk) (outcome (lambda () (call-with-timeout 0.001 thunk))))";

/// A folder with the program in `main.scm`, and a named pipe `pipe`.
fn with_pipe(program: &str) -> (Folder, PathBuf) {
    let folder = Folder::with(&[("main.scm", &format!("{PRELUDE} {program}"))]);
    let pipe = folder.path().join("pipe");
    let name = CString::new(pipe.to_str().unwrap()).unwrap();
    // SAFETY: the path is a C string.
    assert_eq!(unsafe { libc::mkfifo(name.as_ptr(), 0o600) }, 0);
    (folder, pipe)
}

/// A process that the test talks to. If it hangs, an alarm kills it.
struct Dialogue {
    child: Child,
    input: Option<io::PipeWriter>,
    /// Shares its flags with the child's standard input.
    shared: io::PipeReader,
    output: BufReader<ChildStdout>,
}

impl Dialogue {
    fn start(folder: &Folder, arguments: &[&str]) -> Self {
        let (shared, input) = io::pipe().unwrap();
        let mut command = folder.command(arguments);
        // SAFETY: the closure makes only a system call.
        unsafe {
            command.pre_exec(|| {
                libc::alarm(PATIENCE.as_secs() as u32);
                Ok(())
            })
        };
        command.stdin(shared.try_clone().unwrap()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Self { child, input: Some(input), shared, output }
    }

    fn say(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.input.as_ref().unwrap().write_all(text.as_ref()).unwrap();
        self
    }

    #[track_caller]
    fn hear(&mut self, expected: &str) -> &mut Self {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        assert_eq!(line.trim_end(), expected);
        self
    }

    /// Ends the input, and expects the rest of the output.
    #[track_caller]
    fn finish(&mut self, rest: &str) {
        self.input = None;
        assert_eq!(io::read_to_string(&mut self.output).unwrap(), rest);
        assert!(self.child.wait().unwrap().success());
        assert!(!fcntl_getfl(&self.shared).unwrap().contains(OFlags::NONBLOCK));
    }
}

fn converse(program: &str, script: impl Fn(&mut Dialogue, &Path)) {
    for mode in MODES {
        let (folder, pipe) = with_pipe(program);
        script(&mut Dialogue::start(&folder, &["run", mode, "main.scm"]), &pipe);
    }
}

#[test]
fn other_threads_run_while_one_reads_standard_input() {
    for port in ["(current-input-port)", "(open-input-file \"/dev/stdin\")"] {
        let program = format!(
            "(define port {port})
             (define reader (fork (lambda () (print (read port)) (read-char port) (read-line port))))
             (print 'meanwhile)
             (print (join reader))"
        );
        converse(&program, |dialogue, _| {
            dialogue.hear("meanwhile").say("(1\n").say("2)\n").hear("(1 2)").finish("#<eof>\n");
        });
    }
}

#[test]
fn a_prompt_is_shown_although_another_thread_is_busy() {
    let program = "(fork (lambda () (do () (#f) (yield)))) (print 'name?) (print (read-line))";
    converse(program, |dialogue, _| dialogue.hear("name?").say("Ada\n").finish("\"Ada\"\n"));
}

#[test]
fn a_timeout_or_a_cancellation_loses_no_input() {
    let program = "(yield)
        (print (peek-char))
        (print (briefly read-line))
        (define reader (fork read-line))
        (cancel reader)
        (print (outcome (lambda () (join reader))))
        (print (read-line))";
    converse(program, |dialogue, _| {
        dialogue.say(b"half \xce").hear("#\\h").hear("timeout").hear("cancelled");
        dialogue.say(b"\xbb\n").finish("\"half λ\"\n");
    });
}

#[test]
fn closing_a_port_wakes_its_readers() {
    let program = "(define (close-under-reader port)
          (let ((reader (fork read-char port)))
            (close-port port)
            (print (outcome (lambda () (join reader))))))
        (close-under-reader (open-input-file \"/dev/stdin\"))
        (close-under-reader (current-input-port))";
    converse(program, |dialogue, _| dialogue.hear("error").hear("error").finish(""));
}

#[test]
fn a_reader_is_woken_for_what_another_has_left_in_the_buffer() {
    let program = "(define reader (fork read-line))
        (print 'waiting)
        (flush-output-port)
        (do () ((char-ready?)))
        (print (list (read-line) (join reader)))";
    converse(program, |dialogue, _| {
        dialogue.hear("waiting").say("a\nb\n").hear("(\"a\" \"b\")").finish("");
    });
}

#[test]
fn a_thread_at_the_repl_gets_the_line_after_an_entry() {
    let mut dialogue = Dialogue::start(&Folder::with(&[]), &["repl"]);
    dialogue.say("(define reader (fork read-line)) 'forked\n").hear("forked");
    dialogue.say("(join reader)\nits line\n").hear("\"its line\"").say("(+ 1 2)\n").finish("3\n");
}

#[test]
fn opening_a_named_pipe_waits_for_a_writer_and_not_for_data() {
    let program = "(define opener (fork open-binary-input-file \"pipe\"))
        (sleep 0.05)
        (print 'meanwhile)
        (define port (join opener))
        (print (u8-ready? port))
        (print (read-bytevector 5 port))";
    converse(program, |dialogue, pipe| {
        dialogue.hear("meanwhile");
        let mut writer = File::create(pipe).unwrap();
        fs::remove_file(pipe).unwrap();
        dialogue.hear("#f");
        writer.write_all(&[1, 2]).unwrap();
        drop(writer);
        dialogue.finish("#u8(1 2)\n");
    });
}

#[test]
fn an_open_that_is_given_up_loses_no_input_and_keeps_no_idle_pipe() {
    let program = "(define (open) (open-input-file \"pipe\"))
        (yield)
        (print (briefly open))
        (call-with-output-file \"pipe\" (lambda (port) (write 'late port)))
        (sleep 0.05)
        (print (call-with-port (open) (lambda (port) (list (read port) (read port)))))
        (print (briefly open))
        (read-line)";
    converse(program, |dialogue, pipe| {
        dialogue.hear("timeout").hear("(late #<eof>)").hear("timeout");
        let folder = format!("/proc/{}/fd", dialogue.child.id());
        let is_pipe = |entry: fs::DirEntry| fs::read_link(entry.path()).is_ok_and(|to| to == pipe);
        while fs::read_dir(&folder).unwrap().flatten().any(is_pipe) {
            thread::yield_now();
        }
        assert!(dialogue.child.try_wait().unwrap().is_none());
        dialogue.finish("");
    });
}

#[test]
fn a_program_without_threads_reads_a_pipe_with_no_scheduler() {
    let (folder, pipe) = with_pipe("");
    let program = "(print (call-with-input-file \"pipe\" read)) (print (read-line))";
    fs::write(folder.path().join("main.scm"), program).unwrap();
    let dump = folder.segue(&["dump", "--stage", "optimized", "main.scm"]);
    assert!(!dump.output().contains("blocked-hook"));
    let mut dialogue = Dialogue::start(&folder, &["run", "main.scm"]);
    fs::write(pipe, "first").unwrap();
    dialogue.hear("first").say("second\n").finish("\"second\"\n");
}

#[test]
fn looking_up_a_name_holds_up_only_its_thread_and_can_be_given_up() {
    let program = "(define (order host)
          (let* ((log '())
                 (thread (fork (lambda () (tcp-listen 0 host) (set! log (cons 'found log))))))
            (set! log (cons 'other log))
            (join thread)
            (reverse log)))
        (print (map order '(\"localhost\" \"127.0.0.1\")))
        (define listener (tcp-listen 0 \"localhost\"))
        (define (connect) (tcp-connect \"localhost\" (tcp-listener-port listener)))
        (do ((i 0 (+ i 1))) ((= i 300))
          (let ((thread (fork connect)))
            (cancel thread)
            (unless (eq? (outcome (lambda () (join thread))) 'cancelled) (print 'wrong))
            (tcp-close (tcp-listen 0 \"localhost\"))))
        (print (let-values (((in out) (connect))) (input-port? in)))";
    let (folder, _) = with_pipe(program);
    let run = Run::of(&mut under_ulimit("-n 64", &folder.command(&["run", "main.scm"])), "");
    assert_eq!(run.output(), "((other found) (found other))\n#t\n");
}

/// Makes the process's standard input a pipe, and gives its other end.
fn feed_standard_input() -> io::PipeWriter {
    let (reader, writer) = io::pipe().unwrap();
    // SAFETY: neither call touches memory, and standard input stays an open descriptor.
    unsafe {
        assert_eq!(libc::dup2(reader.as_raw_fd(), 0), 0);
        libc::alarm(PATIENCE.as_secs() as u32);
    }
    writer
}

#[test]
fn a_task_waits_for_standard_input_while_another_runs() {
    alone("input::a_task_waits_for_standard_input_while_another_runs", || {
        let (mut writer, engine) = (feed_standard_input(), Engine::new().unwrap());
        let task = |text| engine.call_async::<String>(&engine.eval(text).unwrap(), ());
        let (reader, other) = (task("read-line"), task("(lambda () (sleep 0.001) \"other\n\")"));
        let write = async { writer.write_all(other.await.unwrap().as_bytes()).unwrap() };
        let executor = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let (line, ()) = executor.block_on(async { tokio::join!(reader, write) });
        assert_eq!(line.unwrap(), "other");
    });
}

#[test]
fn a_thread_above_a_host_function_that_is_not_suspendable_blocks() {
    alone("input::a_thread_above_a_host_function_that_is_not_suspendable_blocks", || {
        let (mut writer, engine) = (feed_standard_input(), Engine::new().unwrap());
        let (_folder, pipe) = with_pipe("");
        let (cue, cues) = std::sync::mpsc::channel();
        let through = move |engine: &Engine, (thunk,): (Value,)| {
            cue.send(()).unwrap();
            engine.call::<Value>(&thunk, ())
        };
        engine.define_function("through", through).unwrap();
        let program = format!(
            "(import (segue net))
             (define (pinned thunk) (join (fork through (lambda () (unwind-protect (thunk) #f)))))
             (let* ((line (pinned read-line))
                    (piped (pinned (lambda () (call-with-input-file {pipe:?} read-line)))))
               (pinned (lambda () (tcp-listen 0 \"localhost\")))
               (string-append line piped))"
        );
        let feeder = thread::spawn(move || {
            // Either way is right, but without a pause the input would come before the wait.
            let pause = || cues.recv().map(|()| thread::sleep(PATIENCE / 4000)).unwrap();
            pause();
            writer.write_all(b"one\n").unwrap();
            pause();
            fs::write(pipe, " two\n").unwrap();
            pause();
        });
        assert_eq!(engine.eval::<String>(&program).unwrap(), "one two");
        feeder.join().unwrap();
    });
}

#[test]
fn a_thread_in_a_sandbox_reads_a_supplied_stream() {
    let engine =
        Engine::with_options(Options::new().sandboxed(true).stdin(&b"line\n"[..])).unwrap();
    assert_eq!(engine.eval::<String>("(join (fork read-line))").unwrap(), "line");
}

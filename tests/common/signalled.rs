//! A process that a test sends signals to.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, Command, Stdio};

/// Its standard input stays open and silent.
pub struct Signalled {
    pub child: Child,
    stderr: BufReader<ChildStderr>,
}

impl Signalled {
    /// The program says `(cue)` whenever it is ready for a signal.
    pub const CUE: &str = "(define (cue) (write-string \"cue\\n\" (current-error-port)))";

    /// Whatever this process ignores, the child ignores only `ignored`.
    pub fn start(command: &mut Command, ignored: &'static [i32]) -> Self {
        let set_actions = move || {
            for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
                let action = if ignored.contains(&signal) { libc::SIG_IGN } else { libc::SIG_DFL };
                // SAFETY: neither action runs any code.
                unsafe { libc::signal(signal, action) };
            }
            Ok(())
        };
        // SAFETY: the closure makes only system calls.
        unsafe { command.pre_exec(set_actions) };
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.process_group(0).spawn().unwrap();
        Self { stderr: BufReader::new(child.stderr.take().unwrap()), child }
    }

    #[track_caller]
    pub fn send_on_cue(mut self, signal: i32) -> Self {
        let mut line = String::new();
        self.stderr.read_line(&mut line).unwrap();
        assert_eq!(line, "cue\n");
        // Either way is right, but without a pause the signal would come before the program waits.
        std::thread::sleep(std::time::Duration::from_millis(20));
        // SAFETY: the child has not been waited for, so the number is still its own.
        assert_eq!(unsafe { libc::kill(self.child.id() as i32, signal) }, 0);
        self
    }

    /// Gives standard output and the rest of standard error.
    #[track_caller]
    pub fn dies_of(mut self, signal: i32) -> (String, String) {
        let (mut stdout, mut stderr) = (String::new(), String::new());
        self.stderr.read_to_string(&mut stderr).unwrap();
        self.child.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        let status = self.child.wait().unwrap();
        assert_eq!(status.signal(), Some(signal), "{status}\n{stdout}\n{stderr}");
        (stdout, stderr)
    }
}

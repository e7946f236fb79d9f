//! Runs the `segue` binary, for all the integration tests.

pub mod alone;
pub mod server;
pub mod signalled;

use std::ffi::OsStr;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs, thread};

use tempfile::TempDir;

pub const OTHER_TARGET: &str = if cfg!(target_arch = "aarch64") { "x86_64" } else { "aarch64" };

/// Cargo's runner, if the tests were cross-compiled.
fn runner() -> Option<String> {
    let runner = env::var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER");
    runner.ok().filter(|_| cfg!(target_arch = "aarch64"))
}

pub fn is_emulated() -> bool {
    runner().is_some()
}

/// An executable for the architecture under test.
pub fn executable(path: &str) -> Command {
    let runner = runner().unwrap_or_default();
    let mut words = runner.split_whitespace().chain([path]);
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// The `segue` that Cargo has built, unless `SEGUE_BINARY` names another.
pub fn command() -> Command {
    executable(env::var("SEGUE_BINARY").as_deref().unwrap_or(env!("CARGO_BIN_EXE_segue")))
}

/// The same command, after `ulimit LIMIT`.
pub fn under_ulimit(limit: &str, command: &Command) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit {limit} && exec \"$@\""), "sh"]);
    shell.arg(command.get_program()).args(command.get_args());
    shell.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    shell
}

/// `segue ARGUMENT ...`, with nothing on standard input.
pub fn segue(arguments: &[impl AsRef<OsStr>]) -> Run {
    Run::of(command().args(arguments), "")
}

/// `segue run OPTION ... FILE`
pub fn run_file(options: &[&str], file: impl AsRef<Path>) -> Run {
    Run::of(command().arg("run").args(options).arg(file.as_ref()), "")
}

/// `segue run OPTION ... main.scm`, in a fresh folder where that file holds `source`.
pub fn run_source(options: &[&str], source: &str) -> Run {
    Folder::with(&[("main.scm", source)]).segue(&[&["run"], options, &["main.scm"]].concat())
}

/// A temporary folder to run in.
pub struct Folder(TempDir);

impl Folder {
    /// Each file is a relative path and its contents.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = command();
        command.current_dir(self.path()).args(arguments);
        command
    }

    pub fn segue(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments), "")
    }
}

/// A finished process.
#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// Runs a command to its end, with `input` on standard input.
    #[track_caller]
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        Self::from(thread::scope(|scope| {
            // The program need not read it all.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap()
        }))
    }

    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn output(&self) -> &str {
        assert_eq!(self.status, 0, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        &self.stdout
    }

    /// Asserts the status, and that standard error holds each of `parts`.
    #[track_caller]
    pub fn expect(&self, status: i32, parts: &[&str]) -> &Self {
        assert_eq!(self.status, status, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr);
        }
        self
    }

    /// A number that `--stats` printed, such as `"captures"`.
    #[track_caller]
    pub fn statistic(&self, name: &str) -> u64 {
        let number = |line: &str| line.strip_prefix(name)?.strip_prefix(": ")?.parse().ok();
        let found = self.stderr.lines().rev().find_map(number);
        found.unwrap_or_else(|| panic!("no statistic {name:?} in:\n{}", self.stderr))
    }
}

impl From<Output> for Run {
    /// Dying by a signal fails any test.
    #[track_caller]
    fn from(Output { status, stdout, stderr }: Output) -> Self {
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        let Some(status) = status.code() else { panic!("{status}\n{stdout}\n{stderr}") };
        Self { status, stdout, stderr }
    }
}

/// What `segue build --image OPTION ... main.scm` writes, where that file holds `source`.
pub fn image_of(source: &str, options: &[&str]) -> Vec<u8> {
    let folder = Folder::with(&[("main.scm", source)]);
    let run = folder.segue(&[&["build", "--image", "main.scm", "-o", "image"], options].concat());
    assert_eq!(run.stderr, "");
    fs::read(folder.path().join("image")).unwrap()
}

/// What the suspendable functions of the tests call Scheme with.
pub fn call_back<T: segue::FromScheme>(
    caller: &segue::Caller<'_>,
    procedure: &segue::Value,
    arguments: impl segue::Arguments,
) -> segue::Result<T> {
    // SAFETY: none of them does so while it borrows from the thread.
    unsafe { caller.call(procedure, arguments) }
}

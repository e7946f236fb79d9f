//! The grammar of the command line.

use std::path::PathBuf;

use clap::builder::PossibleValue;
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

use crate::driver::Options;
use crate::image::Architecture;
use crate::ir::{Optimization, Optimizations};
use crate::runtime::{Limits, Size, Strategy};

const SMALLEST_SEGMENT: Size = Size(16 << 10);
const TRACED_LEVEL: &str = "-O1 traces only what the optimiser leaves";

/// A native Scheme compiler with fast multi-shot delimited continuations
#[derive(Parser)]
#[command(name = "segue", version, args_conflicts_with_subcommands = true)]
#[command(override_usage = "segue [OPTIONS] [FILE [ARG]...]\n       segue <COMMAND>")]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    running: Running,
    /// The program (`-` for standard input) and its arguments
    #[arg(value_name = "FILE", trailing_var_arg = true)]
    command_line: Vec<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile a program to machine code and run it
    #[command(override_usage = "segue run [OPTIONS] <FILE> [ARG]...")]
    Run {
        #[command(flatten)]
        running: Running,
        /// The program (`-` for standard input) and its arguments
        #[arg(value_name = "FILE", required = true, trailing_var_arg = true)]
        command_line: Vec<String>,
    },
    /// Run some forms, and print the values of the last
    Eval {
        #[command(flatten)]
        running: Running,
        #[arg(value_name = "EXPR", allow_negative_numbers = true)]
        text: String,
    },
    /// Start an interactive session, as `segue` alone does
    Repl {
        #[command(flatten)]
        running: Running,
    },
    /// Run suites of SRFI 64 tests
    Test(Testing),
    /// Write a standalone executable, or an image for a host program
    Build(Building),
    /// Report errors and warnings without running
    Check {
        /// Say what each let/ec, handler clause and declare became, and why
        #[arg(long)]
        explain: bool,
        #[command(flatten)]
        compiling: Compiling,
        /// The program (`-` for standard input)
        file: String,
    },
    /// Print the program's own definitions after a stage of the compiler
    Dump {
        #[arg(long)]
        stage: Stage,
        /// The machine to list code for: x86_64 or aarch64
        #[arg(long, value_name = "ARCH", default_value_t)]
        target: Architecture,
        #[command(flatten)]
        compiling: Compiling,
        /// The program (`-` for standard input)
        file: String,
    },
    /// Run a program, recording what happens to the stack
    #[command(override_usage = "segue trace [OPTIONS] <FILE> [ARG]...")]
    #[command(mut_arg("level", |level| level.default_value("0").help(TRACED_LEVEL)))]
    #[command(mut_arg("interpret", |flag| flag.hide(true)))]
    Trace(Tracing),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Stage {
    /// Scheme, with every macro expanded
    Expanded,
    /// Scheme, as the code generator gets it
    Optimized,
    /// Annotated machine code
    Asm,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum CopyBack {
    /// One frame, when control returns into it
    Frame,
    /// The whole slice, on every extend
    All,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Calls {
    /// By plain jumps
    Jump,
    /// By the processor's call and return instructions
    Ret,
}

impl ValueEnum for Optimization {
    fn value_variants<'a>() -> &'a [Self] {
        Self::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.name().into())
    }
}

#[derive(Args)]
pub struct Compiling {
    /// Look for libraries in DIR too, before the folders of SEGUE_PATH
    #[arg(short = 'I', value_name = "DIR")]
    library_path: Vec<PathBuf>,
    /// -O0 turns optimisation off
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u8).range(0..=1))]
    level: u8,
    /// Turn one optimisation off, to measure what it is worth
    #[arg(long, value_name = "PASS", value_enum, hide_short_help = true)]
    without: Vec<Optimization>,
}

#[derive(Args)]
pub struct Building {
    /// The program (`-` for standard input)
    pub file: String,
    /// The executable or image to write
    #[arg(short, value_name = "EXE")]
    pub output: PathBuf,
    /// Write an image, whose exports a Rust or C program can call
    #[arg(long, conflicts_with = "runtime")]
    pub image: bool,
    #[command(flatten)]
    pub compiling: Compiling,
    /// The machine to build for: x86_64 or aarch64
    #[arg(long, value_name = "ARCH", default_value_t)]
    pub target: Architecture,
    /// The `segue` executable to copy, built for the target [default: this one]
    #[arg(long, value_name = "PATH")]
    pub runtime: Option<PathBuf>,
}

#[derive(Args)]
pub struct Testing {
    #[command(flatten)]
    pub running: Running,
    /// Run only the file at this index. With several files, each runs in a process that is started so
    #[arg(long, hide = true)]
    pub only: Option<usize>,
    /// The suites. One that does not start with `import` sees (segue) and (srfi 64)
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<String>,
}

#[derive(Args)]
pub struct Tracing {
    /// Write text to OUT (`-` for standard output) [default: to standard error]
    #[arg(long, value_name = "OUT")]
    pub text: Option<PathBuf>,
    /// Write one JSON document to OUT
    #[arg(long, value_name = "OUT")]
    pub json: Option<PathBuf>,
    /// Write a page that steps through the run to OUT
    #[arg(long, value_name = "OUT")]
    pub html: Option<PathBuf>,
    /// Leave out the first N events
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip: u64,
    /// Keep at most N events
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    pub limit: u64,
    #[command(flatten)]
    pub running: Running,
    /// The program (`-` for standard input) and its arguments
    #[arg(value_name = "FILE", required = true, trailing_var_arg = true)]
    pub command_line: Vec<String>,
}

#[derive(Args)]
pub struct Running {
    #[command(flatten)]
    compiling: Compiling,
    /// Run with the reference interpreter, which is slow and plain
    #[arg(long)]
    pub interpret: bool,
    /// Print the counters of the stack and the heap to standard error at the end. `--stats=lines`
    /// adds the source lines that capture and copy the most
    #[arg(long, value_name = "WHAT", value_enum, num_args = 0..=1)]
    #[arg(require_equals = true, default_missing_value = "counters")]
    pub stats: Option<Stats>,
    /// Limit the live heap, as in 512M [default: a quarter of the memory]
    #[arg(long, value_name = "SIZE")]
    max_memory: Option<Size>,
    /// Limit the stack [default: as for the heap, up to 1G]
    #[arg(long, value_name = "SIZE")]
    max_stack: Option<Size>,
    /// Let at most N workers run at once [default: 2000]
    #[arg(long, value_name = "N")]
    max_workers: Option<usize>,
    /// Give every stack segment this size, 16K or more
    #[arg(long, value_name = "SIZE", value_parser = segment_size)]
    segment_size: Option<usize>,
    /// Collect very often, and poison what was freed
    #[arg(long)]
    gc_stress: bool,
    /// Pause the program at every few polls, as preemption might
    #[arg(long)]
    pause_stress: bool,
    /// How much of a continuation to copy back to the stack at a time
    #[arg(long, value_name = "WHAT", value_enum, default_value_t = CopyBack::Frame)]
    copy_back: CopyBack,
    /// How compiled code calls and returns
    #[arg(long, value_name = "HOW", value_enum, default_value_t = Calls::Jump)]
    calls: Calls,
    /// Describe the code for a debugger that attaches later
    #[arg(long)]
    pub debug_info: bool,
    /// Name the code for perf, in /tmp/perf-PID.map
    #[arg(long)]
    pub perf_map: bool,
    #[arg(skip)]
    pub traced: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Stats {
    Counters,
    Lines,
}

/// What the process's arguments ask for. The text of `--help` and `--version` comes as an error.
pub fn parse() -> Result<Command, clap::Error> {
    if let Some(argument) = std::env::args_os().find(|argument| argument.to_str().is_none()) {
        let message = format!("the argument {argument:?} is not valid UTF-8");
        return Err(Arguments::command().error(ErrorKind::InvalidUtf8, message));
    }
    let Arguments { command, running, command_line } = Arguments::try_parse()?;
    Ok(match command {
        Some(command) => command,
        None if command_line.is_empty() => Command::Repl { running },
        None => Command::Run { running, command_line },
    })
}

fn segment_size(text: &str) -> Result<usize, String> {
    let Size(bytes) = text.parse()?;
    if bytes < SMALLEST_SEGMENT.0 {
        return Err(format!("expected {SMALLEST_SEGMENT} or more"));
    }
    Ok(bytes)
}

impl Compiling {
    pub fn options(self) -> Options {
        let level = if self.level == 0 { Optimizations::NONE } else { Optimizations::ALL };
        let optimizations = self.without.into_iter().fold(level, Optimizations::without);
        let mut library_path = self.library_path;
        let more = std::env::var_os("SEGUE_PATH").unwrap_or_default();
        library_path.extend(std::env::split_paths(&more).filter(|it| !it.as_os_str().is_empty()));
        Options { optimizations, library_path, ..Options::default() }
    }
}

impl Running {
    /// Only a trace knows which line an operator is on.
    pub fn is_traced(&self) -> bool {
        self.traced || self.stats == Some(Stats::Lines)
    }

    pub fn options(self) -> Options {
        let traced = self.is_traced();
        let options = self.compiling.options();
        let limits = Limits {
            max_memory: self.max_memory.map_or(options.limits.max_memory, |size| size.0),
            max_stack: self.max_stack.map_or(options.limits.max_stack, |size| size.0),
            max_workers: self.max_workers,
            segment_size: self.segment_size,
            gc_stress: self.gc_stress,
            pause_stress: self.pause_stress,
            strategy: Strategy {
                call_and_ret: self.calls == Calls::Ret,
                copy_all: self.copy_back == CopyBack::All,
                traced,
            },
            ..options.limits
        };
        Options { interpret: self.interpret, limits, ..options }
    }
}

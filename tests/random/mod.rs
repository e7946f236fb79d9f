//! Random programs must print the same in the interpreter, at `-O0` and optimised.
//! `docs/testing.md` says how to run more of them.

mod batch;
mod grammar;
mod tree;

use std::cell::Cell;
use std::env;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Output};

use crate::common::{self, Folder, OTHER_TARGET};
use batch::{Batch, Batches, EVERYTHING, JOURNEYS, Language, MARKS};
use proptest::test_runner::{
    Config, RngSeed, TestCaseError, TestCaseResult, TestError, TestRunner, contextualize_config,
};

const PROGRAMS_PER_FILE: usize = 50;

const COMPILED: [&str; 4] = [
    "run -O0 --gc-stress --segment-size 16K main.scm",
    "run --gc-stress --segment-size 16K main.scm",
    "run --segment-size 16K main.scm sweep",
    "run --pause-stress --segment-size 16K main.scm",
];

/// Each form is then a unit of its own, whose code is freed while later ones run. A definition that
/// runs again is compiled again, so this has an oracle of its own.
const LOADED: &str = "run --gc-stress --segment-size 16K loader.scm";

fn runner(files: u32) -> TestRunner {
    TestRunner::new(Config { cases: files, ..config() })
}

fn config() -> Config {
    Config {
        cases: 4,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 2000,
        failure_persistence: None,
        ..Config::default()
    }
}

fn segue(arguments: &str) -> Command {
    let mut command = common::command();
    command.args(arguments.split(' '));
    command
}

/// Wrong code may loop, so processor time is limited.
fn run(mut command: Command, folder: &Folder, seconds: u64) -> Output {
    let seconds = if common::is_emulated() { 10 * seconds } else { seconds };
    let limit = libc::rlimit { rlim_cur: seconds, rlim_max: seconds + 1 };
    // SAFETY: `setrlimit` is one system call, so it is safe between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            libc::setrlimit(libc::RLIMIT_CPU, &limit);
            Ok(())
        })
    };
    command.current_dir(folder.path()).output().unwrap()
}

/// What the run printed, if it succeeded.
fn printed_by(name: &str, run: &Output) -> Result<String, TestCaseError> {
    let [stdout, stderr] = [&run.stdout, &run.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    match run.status.success() {
        true => Ok(stdout.into()),
        false => Err(TestCaseError::fail(format!("{name} ended with {}:\n{stderr}", run.status))),
    }
}

fn folder_with(batch: &Batch) -> Folder {
    let main = format!("{}{batch:?}", batch.1.prelude);
    Folder::with(&[("main.scm", &main), ("loader.scm", "(load \"main.scm\")")])
}

/// Runs the batch from a file in the interpreter, which prints a line for each program, and in the
/// others.
fn compare(batch: &Batch, file: &str, others: impl IntoIterator<Item = Command>) -> TestCaseResult {
    let folder = folder_with(batch);
    let oracle = run(segue(&format!("run --interpret {file}")), &folder, 10);
    // A rare program doubles its work with each resumption.
    if oracle.status.signal() == Some(libc::SIGXCPU) {
        return Err(TestCaseError::reject("the interpreter takes too long"));
    }
    let expected = printed_by("the interpreter", &oracle)?;
    if expected.lines().count() != batch.0.len() {
        return Err(TestCaseError::fail(format!("the interpreter printed:\n{expected}")));
    }
    for command in others {
        let name = format!("{command:?}");
        let printed = printed_by(&name, &run(command, &folder, 120))?;
        if printed != expected {
            let mut lines = expected.lines().zip(printed.lines());
            let (expected, printed) =
                lines.find(|(left, right)| left != right).unwrap_or((&expected, &printed));
            let reason = format!("{name} printed\n{printed}\nbut the interpreter\n{expected}");
            return Err(TestCaseError::fail(reason));
        }
    }
    Ok(())
}

fn compare_every_way(batch: &Batch) -> TestCaseResult {
    let Ok(peer) = env::var("SEGUE_PEER") else {
        compare(batch, "main.scm", COMPILED.map(segue))?;
        return compare(batch, "loader.scm", [segue(LOADED)]);
    };
    let mut words = peer.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).arg("main.scm");
    compare(batch, "main.scm", [command])
}

#[test]
fn every_way_to_run_a_program_agrees() {
    check_agreement(&EVERYTHING, config(), compare_every_way);
}

#[test]
fn programs_about_marks_agree() {
    check_agreement(&MARKS, Config { cases: 1, ..config() }, compare_every_way);
}

#[test]
fn a_continuation_gives_the_same_in_a_worker() {
    check_agreement(&JOURNEYS, Config { cases: 1, ..config() }, |batch| {
        compare(batch, "main.scm", [segue(COMPILED[1])])?;
        let hops = run(segue("run loader.scm"), &folder_with(batch), 120);
        printed_by("each form as a unit", &hops)?;
        proptest::prop_assert!(hops.stderr.len() >= batch.0.len(), "some program stayed at home");
        Ok(())
    });
}

fn check_agreement(
    language: &'static Language,
    config: Config,
    compare: fn(&Batch) -> TestCaseResult,
) {
    let (agreed, shrinking) = (Cell::new(0), Cell::new(false));
    let config = contextualize_config(config);
    let mut runner = TestRunner::new(Config { max_global_rejects: config.cases / 100, ..config });
    let outcome = runner.run(&Batches(PROGRAMS_PER_FILE, language), |batch| {
        let outcome = compare(&batch);
        match &outcome {
            _ if shrinking.get() => {}
            Ok(()) => {
                agreed.set(agreed.get() + batch.0.len());
                println!("{} programs agree", agreed.get());
            }
            Err(TestCaseError::Reject(reason)) => println!("a file is left out: {reason}"),
            Err(TestCaseError::Fail(reason)) => {
                println!("shrinking a failure: {reason}");
                shrinking.set(true);
            }
        }
        outcome
    });
    if let Err(TestError::Fail(reason, batch)) = &outcome {
        panic!("{reason}\nfor its prelude in tests/random followed by:{batch:?}");
    }
    outcome.unwrap();
}

/// With debug assertions, the compiler checks its own work.
#[test]
fn programs_compile_for_the_other_target() {
    let command = format!("build --image --target {OTHER_TARGET} main.scm -o image");
    let outcome = TestRunner::new(contextualize_config(config()))
        .run(&Batches(PROGRAMS_PER_FILE, &EVERYTHING), |batch| {
            printed_by(&command, &run(segue(&command), &folder_with(&batch), 120)).map(drop)
        });
    outcome.unwrap();
}

#[test]
fn a_failure_shrinks_to_one_small_program() {
    let outcome = runner(4).run(&Batches(PROGRAMS_PER_FILE, &EVERYTHING), |batch| {
        let has_form = format!("{batch:?}").contains("(unwind-protect");
        proptest::prop_assert!(!has_form);
        Ok(())
    });
    let Err(TestError::Fail(_, batch)) = outcome else { panic!("no program has the form") };
    assert_eq!(batch.0.len(), 1);
    assert!(format!("{batch:?}").contains("(unwind-protect 1 (note 1))"), "{batch:?}");
}

#[test]
fn a_command_that_prints_something_else_disagrees() {
    let outcome = runner(1)
        .run(&Batches(1, &EVERYTHING), |batch| compare(&batch, "main.scm", [segue("eval 0")]));
    assert!(outcome.unwrap_err().to_string().contains("printed\n0\nbut the interpreter\n("));
}

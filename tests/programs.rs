//! Runs every program under `tests/programs` in every mode. It must print its `.out` file, write
//! nothing to standard error, and succeed. It starts in an empty folder, where it may make files.
//!
//! A program that is too long for a slow mode says so in a line such as `;; Sits out: stress`, and
//! one that needs more options in a line such as `;; Options: --max-stack 1M`.
//!
//! Each is also compiled for the other target, so that the compiler's own checks see that back end
//! without an emulator.

#[allow(dead_code, reason = "most of it is for the other tests")]
mod common;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use common::{Folder, OTHER_TARGET, Run};
use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

const MODES: [(&str, &[&str]); 4] = [
    ("optimized", &[]),
    ("unoptimized", &["-O0"]),
    ("interpreted", &["--interpret"]),
    ("stress", &["--gc-stress", "--segment-size", "16K"]),
];

/// For the programs about control, so that every combination of strategies gives the same results.
const STRATEGIES: [(&str, &[&str]); 4] = [
    ("ret-copy-frame", &["--calls", "ret"]),
    ("copy-all", &["--copy-back", "all"]),
    ("ret-copy-all", &["--calls", "ret", "--copy-back", "all"]),
    (
        "ret-copy-all-stress",
        &["--calls", "ret", "--copy-back", "all", "-O0", "--gc-stress", "--segment-size", "16K"],
    ),
];
const CONTROL_FOLDERS: [&str; 4] = ["core/", "control/", "library/", "threads/"];

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    let files = WalkDir::new(&root).sort_by_file_name().into_iter();
    let programs = files
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "scm"));
    let trials = programs.flat_map(|program| trials(&root, program)).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trials(root: &Path, program: PathBuf) -> impl Iterator<Item = Trial> {
    let name = program.strip_prefix(root).unwrap().with_extension("").display().to_string();
    let sat_out = modes_sat_out(&program);
    let is_control = CONTROL_FOLDERS.iter().any(|folder| name.starts_with(folder));
    let modes = MODES.into_iter().chain(STRATEGIES.into_iter().filter(move |_| is_control));
    let cross = Trial::test(format!("{name}::cross"), {
        let program = program.clone();
        move || compile_for_other_target(&program)
    });
    modes
        .filter(move |(mode, _)| !sat_out.iter().any(|word| mode.rsplit('-').next() == Some(word)))
        .map(move |(mode, options)| {
            let program = program.clone();
            Trial::test(format!("{name}::{mode}"), move || check(&program, options))
        })
        .chain([cross])
}

fn compile_for_other_target(program: &Path) -> Result<(), Failed> {
    let folder = Folder::with(&[]);
    for level in [None, Some("-O0")] {
        let mut command = folder.command(&["build", "--image", "-o", "image", "--target"]);
        Run::of(command.arg(OTHER_TARGET).args(level).arg(program), "").output();
    }
    Ok(())
}

fn modes_sat_out(program: &Path) -> Vec<&'static str> {
    let source = fs::read_to_string(program).unwrap();
    let names = source.lines().filter_map(|line| line.strip_prefix(";; Sits out: "));
    let known = |name| {
        let mode = MODES.into_iter().map(|(mode, _)| mode).find(|&mode| mode == name);
        mode.unwrap_or_else(|| panic!("{}: there is no mode {name:?}", program.display()))
    };
    names.flat_map(|names| names.split(", ")).map(known).collect()
}

fn check(program: &Path, options: &[&str]) -> Result<(), Failed> {
    let expected = fs::read_to_string(program.with_extension("out"))?;
    let folder = Folder::with(&[]);
    let source = fs::read_to_string(program)?;
    let own = source.lines().filter_map(|line| line.strip_prefix(";; Options: "));
    let options = own.flat_map(str::split_whitespace).chain(options.iter().copied());
    let Run { status, stdout, stderr } =
        Run::of(folder.command(&["run"]).args(options).arg(program), "");
    if status != 0 || !stderr.is_empty() {
        let last = stdout.lines().last().unwrap_or_default();
        return Err(format!("status {status}, after printing {last:?}\n{stderr}").into());
    }
    let (mut wanted, mut printed) = (expected.split('\n'), stdout.split('\n'));
    for number in 1.. {
        match (wanted.next(), printed.next()) {
            (None, None) => break,
            (wanted, printed) if wanted == printed => {}
            (wanted, printed) => {
                let [wanted, printed] =
                    [wanted, printed].map(|line| line.unwrap_or("no such line"));
                return Err(
                    format!("line {number}\nexpected: {wanted}\n     got: {printed}").into()
                );
            }
        }
    }
    Ok(())
}

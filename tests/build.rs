//! `segue build`, and the executables that it writes.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::{self, Folder, Run};
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SymbolKind, elf};

const SEGUE: &str = env!("CARGO_BIN_EXE_segue");
const HELLO: &str = "(display \"hello\")";

/// An executable alone in a folder.
struct Built(Folder);

impl Built {
    /// Builds `main.scm` among `files`, which are gone afterwards.
    #[track_caller]
    fn of(options: &[&str], files: &[(&str, &str)]) -> Self {
        let built = Self(Folder::with(&[]));
        let path = built.path();
        let arguments = [&["build", "main.scm", "-o", path.to_str().unwrap()], options].concat();
        assert_eq!(Folder::with(files).segue(&arguments).output(), "");
        built
    }

    #[track_caller]
    fn from_source(source: &str) -> Self {
        Self::of(&[], &[("main.scm", source)])
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("app")
    }

    fn bytes(&self) -> Vec<u8> {
        fs::read(self.path()).unwrap()
    }

    fn command(&self) -> Command {
        let mut command = common::executable("./app");
        command.current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command().args(arguments), "")
    }
}

/// Asserts that a built program does just what `segue run` does, at both levels of optimisation.
#[track_caller]
fn as_under_run(files: &[(&str, &str)]) -> Run {
    let [_, optimized] = ["-O0", "-O1"].map(|level| {
        let built = Built::of(&[level, "-I", "lib"], files).run(&[]);
        assert_eq!(built, Folder::with(files).segue(&["run", level, "-I", "lib", "main.scm"]));
        built
    });
    optimized
}

fn strip(file: &Path) {
    let tool = if common::is_emulated() { "aarch64-linux-gnu-strip" } else { "strip" };
    let run = Run::of(Command::new(tool).arg(file), "");
    assert_eq!((run.output(), &*run.stderr), ("", ""));
}

fn parse(bytes: &[u8]) -> ElfFile64<'_, Endianness> {
    ElfFile64::parse(bytes).unwrap()
}

fn scheme_symbols(bytes: &[u8]) -> Vec<String> {
    let file = parse(bytes);
    let text = file.section_by_name(".segue.text").unwrap();
    let symbols = file.symbols().filter_map(|symbol| {
        let name = symbol.name().unwrap().strip_prefix("scheme:")?;
        assert_eq!(symbol.kind(), SymbolKind::Text);
        assert!(symbol.size() > 0 && symbol.address() >= text.address());
        assert!(symbol.address() + symbol.size() <= text.address() + text.size());
        Some(name.to_owned())
    });
    symbols.collect()
}

fn names_in(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.path()).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn every_argument_is_the_programs() {
    let built = Built::from_source("(write (command-line)) (write (read-line)) (exit 3)");
    let arguments = ["--help", "run", "--", "-O0", "", "é x"];
    let run = Run::of(built.command().args(arguments), "input\n");
    let expected = r#"("./app" "--help" "run" "--" "-O0" "" "é x")"input""#;
    assert_eq!(run.expect(3, &[]).stdout, expected);
}

#[test]
fn a_program_can_come_from_standard_input() {
    let built = Built(Folder::with(&[]));
    Run::of(&mut built.0.command(&["build", "-", "-o", "app"]), HELLO).output();
    assert_eq!(built.run(&[]).output(), "hello");
}

#[test]
fn literals_of_every_kind_survive() {
    let deep = format!("{}{}", "(".repeat(5000), ")".repeat(5000));
    let source = format!(
        r#"(write '(#t #\λ "a\nb" |c d| #u8(0 255) #(1 (2 . 3)) () -0.0 +nan.0 1e300 -1/3 1/2+3i
                    1.5-2.0i 4611686018427387904 -123456789012345678901234567890))
           (write '#0=(a #1=#(b #0#) #1#))
           (write (list 4611686018427387904 car 'symbol))
           (write (length '{deep}))"#
    );
    assert!(as_under_run(&[("main.scm", &source)]).output().contains("1/2+3i"));
}

#[test]
fn errors_look_as_under_run() {
    let library = "(define-library (shapes) (import (scheme base)) (export area)
                     (begin (define (area shape) (* 2 (car shape)))))";
    let cases = [
        ("(define (f n) (if (= n 0) (area 5) (+ 1 (f (- n 1)))))\n(f 100)", "lib/shapes.sld:2"),
        ("(define (size items) (+ 1 (lenght items)))\n(size '())", "did you mean `length`?"),
        ("(define (f a) a)\n(apply f '(1 2))", "defined at main.scm:2"),
        ("(display 1) (raise 'oops)", "oops"),
        ("(eval '(area 5) (environment '(shapes)))", "lib/shapes.sld:2"),
    ];
    for (body, part) in cases {
        let source = format!("(import (segue) (shapes))\n{body}");
        as_under_run(&[("main.scm", &source), ("lib/shapes.sld", library)]).expect(70, &[part]);
    }
}

#[test]
fn eval_shares_the_built_in_libraries() {
    let source = r#"
        (define (run form) (eval form (interaction-environment)))
        (define port (open-output-string))
        (parameterize ((current-output-port port)) (run '(display "inside")))
        (define tag (make-continuation-prompt-tag))
        (define again #f)
        (define count 0)
        (write (list (get-output-string port)
                     (eq? current-output-port (run 'current-output-port))
                     (guard (e (#t (error-object-message e))) (run '(error "raised")))
                     ((run 'error-object?) (guard (e (#t e)) (car 1)))
                     (force (run '(delay 1)))
                     ((run 'force) (delay 2))
                     (with-exception-handler (lambda (e) 3) (lambda () (run '(raise-continuable 0))))
                     (reset (+ 1 (run '(shift k (k (k 2))))))
                     (call-with-continuation-prompt
                       (lambda () (run `(abort-current-continuation ,tag 5))) tag values)
                     (eq? car (run 'car))
                     (eq? map (run 'map))
                     (eq? 'name (run '(string->symbol "name")))))
        (write (run `(call/cc (lambda (k) (,(lambda (k) (set! again k)) k) 0))))
        (set! count (+ count 1))
        (if (< count 3) (again count))"#;
    assert_eq!(
        as_under_run(&[("main.scm", source)]).output(),
        r#"("inside" #t "raised" #t 1 2 3 4 5 #t #t #t)012"#
    );
}

#[test]
fn eval_shares_the_programs_libraries() {
    let library = "(define-library (my counter) (import (scheme base))
                     (export next! twice table)
                     (cond-expand ((library (my unused)) (include \"counter.inc\"))))";
    let included = "(define count 0)
                    (define (next!) (set! count (+ count 1)) count)
                    (define (table) '(1 2))
                    (define-syntax twice (syntax-rules () ((_) (begin (next!) (next!)))))";
    let source = "(import (segue) (my counter))
                  (display \"once\")
                  (next!)
                  (define own (environment '(my counter)))
                  (write (list (eval '(twice) own) (next!) (eq? (table) (eval '(table) own))))";
    let files = [
        ("main.scm", source),
        ("lib/my/counter.sld", library),
        ("lib/my/counter.inc", included),
        ("lib/my/unused.sld", ""),
    ];
    assert_eq!(as_under_run(&files).output(), "once(3 4 #t)");
}

#[test]
fn eval_gets_the_very_literals_that_the_program_has() {
    let source = r#"(define-library (held) (import (segue))
                      (export text big alias inner ask asking)
                      (begin (define text "text") (define big 1e100) (define alias text)
                             (define (inner) (declare (inline)) (cdr '(1 2)))
                             (define-effect (ask))
                             (define (asking) (+ 1 (ask)))))
                    (import (segue) (held))
                    (define (run form) (eval form (environment '(segue) '(held))))
                    (write (map eq? (list text big alias (inner)) (run '(list text big alias (inner)))))
                    (write (run '(handle (asking) ((ask) k (k 2)))))"#;
    assert_eq!(as_under_run(&[("main.scm", source)]).output(), "(#t #t #t #t)3");
}

#[test]
fn eval_stages_the_programs_libraries_as_a_run_does() {
    let source = r#"(define-library (sums) (import (segue)) (export sum read-early read-late)
                      (begin (define (sum l)
                               (declare (inline (known? l)))
                               (cond ((null? l) 0) ((pair? l) (+ (car l) (sum (cdr l)))) (else (error "bad"))))
                             (define read-early '(1 2))
                             (define read-late '(3 4))))
                    (import (segue) (sums))
                    (define (run form)
                      (guard (e (#t 'frozen)) (eval form (environment '(segue) '(sums)))))
                    (write (list (sum read-early)
                                 (run '(let ((l '(1 2))) (sum l) (set-car! l 5) l))
                                 (run '(set-car! read-early 5))
                                 (run '(begin (set-car! read-late 5) (sum read-late)))))"#;
    assert_eq!(as_under_run(&[("main.scm", source)]).output(), "(3 frozen frozen 9)");
}

#[test]
fn the_optimiser_speaks_when_it_compiles() {
    let source = r#"(pe-info "early" 1) (load "late.scm")"#;
    let built = Built(Folder::with(&[("main.scm", source), ("late.scm", r#"(pe-info "late" 2)"#)]));
    let (building, running) = (built.0.segue(&["build", "main.scm", "-o", "app"]), built.run(&[]));
    building.expect(0, &["main.scm:1: early"]);
    assert_eq!(running.expect(0, &["late"]).stderr.lines().count(), 1);
    assert_eq!(building.stderr + &running.stderr, built.0.segue(&["run", "main.scm"]).stderr);
}

#[test]
fn cond_expand_sees_the_target() {
    let folder =
        Folder::with(&[("main.scm", "(cond-expand (x86-64 'intel)) (cond-expand (aarch64 'arm))")]);
    for (target, seen, unseen) in [("x86_64", "intel", "arm"), ("aarch64", "arm", "intel")] {
        let run = folder.segue(&["dump", "--stage", "expanded", "--target", target, "main.scm"]);
        assert!(run.output().contains(seen) && !run.output().contains(unseen), "{run:?}");
    }
}

#[test]
fn load_reads_files_where_the_program_runs() {
    let built = Built::from_source("(load \"late.scm\") (write (eval 'answer))");
    fs::write(built.0.path().join("late.scm"), "(include \"later.scm\")").unwrap();
    fs::write(built.0.path().join("later.scm"), "(define answer 42)").unwrap();
    assert_eq!(built.run(&[]).output(), "42");
}

#[test]
fn it_has_symbols_and_survives_strip() {
    let source = "(define (walk n) (if (= n 0) (car n) (+ 1 (walk (- n 1)))))
                  (write (eval '(+ 1 2)))
                  (walk (length (command-line)))";
    let built = Built::from_source(source);
    assert!(scheme_symbols(&built.bytes()).contains(&"walk".into()));
    let before = built.run(&[]);
    assert_eq!(before.expect(70, &["walk at main.scm:1:"]).stdout, "3");
    strip(&built.path());
    assert_eq!(scheme_symbols(&built.bytes()), [""; 0]);
    assert_eq!(built.run(&[]), before);
}

#[test]
fn a_stripped_runtime_will_do() {
    let folder = Folder::with(&[]);
    let runtime = folder.path().join("segue");
    fs::copy(SEGUE, &runtime).unwrap();
    strip(&runtime);
    let source = "(define (greet) (display \"hello\")) (greet)";
    let built =
        Built::of(&["-O0", "--runtime", runtime.to_str().unwrap()], &[("main.scm", source)]);
    assert!(scheme_symbols(&built.bytes()).contains(&"greet".into()));
    assert_eq!(built.run(&[]).output(), "hello");
}

/// GNU `ld` leaves that header out of a static executable. A dynamic one does without it if its
/// loader is run by name.
#[test]
fn a_program_finds_its_image_without_pt_phdr() {
    let built = Built::from_source(HELLO);
    let (mut bytes, little) = (built.bytes(), Endianness::Little);
    let file = parse(&bytes);
    assert_eq!(file.elf_program_headers()[0].p_type(little), elf::PT_PHDR);
    let first_header = file.elf_header().e_phoff.get(little) as usize;
    // Its type becomes `PT_NULL`.
    bytes[first_header..][..4].fill(0);
    fs::write(built.path(), bytes).unwrap();

    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let loader = maps.split_whitespace().find(|word| word.contains("/ld-")).unwrap();
    let run = Run::of(common::executable(loader).arg(built.path()), "");
    assert_eq!(run.output(), "hello");
}

#[test]
fn nothing_is_writable_and_executable() {
    let built = Built::from_source(
        "(eval '(lambda () 1))
         (display (call-with-input-file \"/proc/self/maps\" (lambda (in) (read-string 99999 in))))",
    );
    for bytes in [built.bytes(), fs::read(SEGUE).unwrap()] {
        let (file, little) = (parse(&bytes), Endianness::Little);
        let headers = file.elf_program_headers();
        let stack = headers.iter().find(|header| header.p_type(little) == elf::PT_GNU_STACK);
        assert_eq!(stack.unwrap().p_flags(little), elf::PF_R | elf::PF_W);
        assert!(!headers.iter().any(|it| it.p_flags(little).contains(elf::PF_W | elf::PF_X)));
    }
    let run = built.run(&[]);
    let access: Vec<_> = run.output().lines().filter_map(|line| line.split(' ').nth(1)).collect();
    assert!(access.contains(&"r-xp") && !access.iter().any(|each| each.contains("wx")), "{run:?}");
}

#[test]
fn the_same_source_gives_the_same_bytes_and_another_a_new_id() {
    let source = include_str!("../examples/green-threads.scm");
    let [first, second, other] = [source, source, HELLO].map(|it| Built::from_source(it).bytes());
    assert!(first == second);
    let ids = [first, other, fs::read(SEGUE).unwrap()]
        .map(|bytes| parse(&bytes).build_id().unwrap().unwrap().to_vec());
    assert!(ids[0] != ids[1] && ids[0] != ids[2] && ids[1] != ids[2]);
}

#[test]
fn an_old_executable_is_replaced_whole_or_not_at_all() {
    let folder = Folder::with(&[("good.scm", HELLO), ("bad.scm", "(if)"), ("app", "old")]);
    let (app, link) = (folder.path().join("app"), folder.path().join("link"));
    folder.segue(&["build", "bad.scm", "-o", "app"]).expect(65, &["bad.scm:1:1"]);
    folder.segue(&["build", "gone.scm", "-o", "app"]).expect(66, &["gone.scm"]);
    assert_eq!(fs::read(&app).unwrap(), b"old");

    fs::hard_link(&app, &link).unwrap();
    folder.segue(&["build", "good.scm", "-o", "app"]).output();
    assert_eq!(fs::read(&link).unwrap(), b"old");
    assert_eq!(fs::metadata(&app).unwrap().mode() & 0o700, 0o700);
    assert_eq!(names_in(&folder), ["app", "bad.scm", "good.scm", "link"]);
}

#[test]
fn no_input_is_overwritten() {
    let files = [
        ("main.scm", "(import (segue) (helper)) (include \"part.scm\")"),
        ("helper.sld", "(define-library (helper))"),
        ("part.scm", HELLO),
    ];
    let folder = Folder::with(&files);
    let at = |name: &str| folder.path().join(name);
    fs::copy(SEGUE, at("runtime")).unwrap();
    for input in ["main.scm", "helper.sld", "part.scm", "runtime"] {
        let (soft, hard) = (format!("{input}.soft"), format!("{input}.hard"));
        let before = fs::read(at(input)).unwrap();
        symlink(input, at(&soft)).unwrap();
        fs::hard_link(at(input), at(&hard)).unwrap();
        for output in [input, &format!("./{input}"), &soft, &hard] {
            let run = folder.segue(&["build", "main.scm", "--runtime", "runtime", "-o", output]);
            run.expect(73, &[&format!("would overwrite {input}")]);
            assert!(fs::read(at(output)).unwrap() == before);
        }
    }
    let mut redirected = folder.command(&["build", "-", "-o", "part.scm"]);
    redirected.stdin(fs::File::open(at("part.scm")).unwrap());
    Run::from(redirected.output().unwrap()).expect(73, &["would overwrite"]);
}

#[test]
fn a_bad_destination_is_reported() {
    let folder = Folder::with(&[("main.scm", HELLO), ("folder/file", "")]);
    folder.segue(&["build", "main.scm", "-o", "folder"]).expect(73, &["not a regular file"]);
    folder.segue(&["build", "main.scm", "-o", "gone/app"]).expect(73, &["cannot write gone/app"]);
    folder.segue(&["build", "main.scm", "-o", "gone/"]).expect(73, &["cannot write gone/"]);
    folder.segue(&["build", "main.scm"]).expect(2, &["-o <EXE>"]);
    assert_eq!(names_in(&folder), ["folder", "main.scm"]);
}

#[test]
fn an_unfit_runtime_is_refused() {
    let folder = Folder::with(&[("main.scm", HELLO)]);
    let mut other = fs::read(SEGUE).unwrap();
    fs::write(folder.path().join("cut"), &other[..other.len() / 2]).unwrap();
    let (stamp, _) = parse(&other).section_by_name(".segue.stamp").unwrap().file_range().unwrap();
    other[stamp as usize] ^= 1;
    fs::write(folder.path().join("other"), other).unwrap();
    folder.segue(&["build", "main.scm", "-o", "built"]).output();
    for (runtime, status, reason) in [
        ("gone", 66, "cannot read the runtime gone"),
        ("main.scm", 2, "not a `segue` executable"),
        ("/bin/sh", 2, "not a `segue` executable"),
        ("cut", 2, "not a `segue` executable"),
        ("other", 2, "another version of Segue's sources"),
        ("built", 2, "a built program"),
    ] {
        let run = folder.segue(&["build", "main.scm", "-o", "app", "--runtime", runtime]);
        run.expect(status, &[reason]);
    }
    assert!(!folder.path().join("app").exists());
}

#[test]
fn another_target_needs_its_own_runtime() {
    let (own, other) =
        if cfg!(target_arch = "x86_64") { ("x86_64", "aarch64") } else { ("aarch64", "x86_64") };
    let folder = Folder::with(&[("main.scm", HELLO)]);
    let build = ["build", "main.scm", "-o", "app", "--target", other];
    folder.segue(&build).expect(2, &["--runtime", &format!("--target {other}-unknown-linux-gnu")]);
    folder.segue(&[&build[..], &["--runtime", SEGUE]].concat()).expect(2, &["but the target is"]);
    assert_eq!(names_in(&folder), ["main.scm"]);
    assert_eq!(Built::of(&["--target", own], &[("main.scm", HELLO)]).run(&[]).output(), "hello");
}

/// With a small input, and what Chez Scheme prints for it. Building these too would take long.
const OTHER_BENCHMARKS: [(&str, &str, &str); 33] = [
    ("async_await", "1", "2068121"),
    ("auction", "100", "11625007"),
    ("autodiff", "3", "414931"),
    ("backtrack_parser", "5", "3000376"),
    ("build_system", "20", "770166309"),
    ("clinic", "100", "6965"),
    ("countdown_closure", "1000", "0"),
    ("countdown_wind", "1000", "0"),
    ("ctak_closure", "4", "5"),
    ("ctak_wind", "4", "5"),
    ("dollars_guard", "50", "1275"),
    ("exceptions", "100", "1430069"),
    ("file_lines", "20", "22330324825"),
    ("interpreter", "20", "960500318"),
    ("iterator_parameters", "1000", "500500"),
    ("json", "50", "1772"),
    ("layered_jobs", "1", "1994860"),
    ("ledger", "100", "1086204732"),
    ("matrix", "1", "4885318"),
    ("nbody", "20", "24664"),
    ("orbits", "5", "2747499"),
    ("pi_digits", "20", "986448179"),
    ("pipeline", "200", "58498"),
    ("ray_tracer", "20", "118534"),
    ("routes", "1", "10343830"),
    ("same_fringe", "2", "1"),
    ("sort_records", "1", "720471278"),
    ("spelling", "1", "0"),
    ("string_ports", "20", "2250"),
    ("telemetry", "1", "383471341"),
    ("tree_map", "200", "2413"),
    ("type_checker", "3", "178877318"),
    ("word_count", "1", "6605414"),
];

#[test]
fn the_other_benchmarks_print_what_chez_does() {
    for (name, input, expected) in OTHER_BENCHMARKS {
        let file = format!("{}/benches/scheme/{name}.scm", env!("CARGO_MANIFEST_DIR"));
        assert_eq!(common::segue(&["run", &file, input]).output().trim(), expected, "{name}");
    }
}

#[test]
fn the_benchmarks_print_what_they_do_under_run() {
    let inputs = [
        ("countdown", "1000"),
        ("ctak", "4"),
        ("fib", "15"),
        ("generator", "8"),
        ("handler_sieve", "200"),
        ("iterator", "1000"),
        ("mandelbrot", "30"),
        ("mark_calls", "10"),
        ("mark_loop", "10"),
        ("mark_profiler", "2"),
        ("mergesort", "2000"),
        ("nqueens", "6"),
        ("parsing_dollars", "50"),
        ("ping_pong", "10"),
        ("product_early", "10"),
        ("resume_nontail", "20"),
        ("scheduler", "5"),
        ("sync_two", "10"),
        ("thread_switch", "10"),
        ("tree_explore", "5"),
        ("trees", "8"),
        ("triples", "20"),
    ];
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/scheme");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), inputs.len() + OTHER_BENCHMARKS.len());
    for (name, input) in inputs {
        let file = folder.join(name).with_extension("scm");
        let built = Built::from_source(&fs::read_to_string(&file).unwrap()).run(&[input]);
        assert!(built.output().trim().parse::<i64>().is_ok(), "{name}: {built:?}");
        assert_eq!(built, common::segue(&["run", file.to_str().unwrap(), input]), "{name}");
    }
}

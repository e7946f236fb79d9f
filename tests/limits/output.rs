//! Output arrives however a program ends, or else the program fails.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::process::{Child, Stdio};
use std::thread;
use std::time::Duration;

use super::limited;
use crate::common::{Folder, Run, command, segue};

#[test]
fn every_ending_flushes_every_port() {
    for (ending, status) in [
        ("", 0),
        ("(emergency-exit 4)", 4),
        ("(car 1)", 70),
        ("(raise 'up)", 70),
        ("(fork exit 5)", 5),
        ("(channel-get (make-channel))", 70),
        ("(let deep () (+ 1 (deep)))", 70),
        ("(let deep () (with-exception-handler (lambda (e) (deep)) (lambda () (+ 1 (deep)))))", 70),
        ("(iota 10000000)", 70),
    ] {
        let folder = Folder::with(&[]);
        let text = format!("(write 'kept (open-output-file \"out\")) (display 'shown) {ending}");
        let run = folder.segue(&["eval", "--max-stack", "1M", "--max-memory", "8M", &text]);
        assert_eq!(run.expect(status, &[]).stdout, "shown", "{ending}");
        assert_eq!(fs::read_to_string(folder.path().join("out")).unwrap(), "kept", "{ending}");
    }
}

#[test]
fn a_full_disk_fails_the_program_however_the_port_ends() {
    for rest in [
        "",
        "(close-port port)",
        "(flush-output-port port)",
        "(write (make-vector 100000 0) port)",
        "(emergency-exit 0)",
        "(set! port #f) (do ((i 0 (+ i 1))) ((= i 100)) (make-vector 100000 0))",
    ] {
        let text = format!("(define port (open-output-file \"/dev/full\")) (write 1 port) {rest}");
        segue(&["eval", &text]).expect(70, &["cannot write to \"/dev/full\": No space left"]);
    }
    let help = command().arg("--help").stdout(File::create("/dev/full").unwrap()).output();
    Run::from(help.unwrap()).expect(70, &["cannot write to standard output"]);
}

#[test]
fn a_file_that_passes_the_systems_limit_is_an_error() {
    // The limit leaves room for qemu, which writes the program's memory map to a file.
    let text = "(write (make-vector 100000 0) (open-output-file \"out\"))";
    limited("-f 64", &Folder::with(&[]), &["eval", text]).expect(70, &["File too large"]);
}

fn nonblocking<T: AsFd>(stream: T) -> T {
    // SAFETY: `fcntl` touches no memory here, and `stream` keeps the descriptor open.
    let status =
        unsafe { libc::fcntl(stream.as_fd().as_raw_fd(), libc::F_SETFL, libc::O_NONBLOCK) };
    assert_eq!(status, 0);
    stream
}

/// Lets a process run until it sleeps, or has ended.
fn let_wait(child: &mut Child) {
    let place = format!("/proc/{}/status", child.id());
    while child.try_wait().unwrap().is_none()
        && !fs::read_to_string(&place).unwrap().contains("sleeping")
    {
        thread::sleep(Duration::from_millis(2));
    }
}

#[test]
fn output_waits_for_a_full_pipe_that_does_not_block() {
    const TEXT: &str = "(make-string 200000 #\\λ)";
    let literal = format!("(display \"{}\")", "λ".repeat(200_000));
    for (verb, program, status) in [
        (&["run"][..], format!("(display {TEXT})"), 0),
        (&["run"], format!("(display {TEXT} (current-error-port))"), 0),
        (&["run"], format!("(display (make-string 65536)) (error {TEXT})"), 70),
        (&["dump", "--stage", "expanded"], literal, 0),
    ] {
        let folder = Folder::with(&[("main.scm", &program)]);
        let arguments = [verb, &["main.scm"]].concat();
        let (mut reader, writer) = io::pipe().unwrap();
        let mut child = (folder.command(&arguments))
            .stderr(writer.try_clone().unwrap())
            .stdout(nonblocking(writer))
            .spawn()
            .unwrap();
        let_wait(&mut child);
        let mut received = String::new();
        reader.read_to_string(&mut received).unwrap();
        let expected = folder.segue(&arguments);
        assert!(
            received.len() > 65536 && received == expected.stdout + &expected.stderr,
            "{program:.50}"
        );
        assert_eq!(child.wait().unwrap().code(), Some(status), "{program:.50}");
    }
}

#[test]
fn input_waits_for_an_empty_pipe_that_does_not_block() {
    for (arguments, input) in [
        (&["eval", "(display (read-line))"][..], "late\n"),
        (&["run", "-"], "(display 'late)"),
        (&["repl"], "(display 'late)\n"),
    ] {
        let (reader, mut writer) = io::pipe().unwrap();
        let mut child = command()
            .args(arguments)
            .stdin(nonblocking(reader))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let_wait(&mut child);
        writer.write_all(input.as_bytes()).unwrap();
        drop(writer);
        assert_eq!(Run::from(child.wait_with_output().unwrap()).output(), "late", "{arguments:?}");
    }
}

#[test]
fn every_reader_carries_on_after_bytes_that_are_not_text() {
    let long = [&[b'x'; 20_000][..], b"\xff", &[b'y'; 20_000], b"\nz"].concat();
    for (reader, input, expected) in [
        (
            "(read-line)",
            &b"a\nb\xffc\r\nd\n\xff\xfe\n\xef\xbf\xbd\ne\xe2\x82"[..],
            "a 2 d 4 \u{fffd} 6 ",
        ),
        ("(read-line)", &long, "1 z "),
        ("(read-char)", b"a\xff\xce\xbb\xceb", "a 1 λ 1 b "),
        ("(begin (char-ready?) (peek-char) (read-char))", b"a\xffb", "a 1 b "),
        ("(read-string 2)", b"ab\xffcde", "ab 1 de "),
        ("(read)", b"a (b\n\"\xff\" c) d\xff e", "a 2 2 e "),
        ("(read-line)", b"\xff\xfe\x00\xd8\n\0a\0", "1 a "),
    ] {
        // An error shows as its line number, which ends its message.
        let program = format!(
            "(define (line-of error) (last (string->list (error-object-message error))))
             (generator-for-each (lambda (item) (display item) (display #\\space))
                                 (lambda () (guard (e ((file-error? e) (line-of e))) {reader})))"
        );
        assert_eq!(
            Run::of(command().args(["eval", &program]), input).output(),
            expected,
            "{reader}"
        );
    }
}

//! Sockets, seen from another process. `tests/programs/threads/sockets.scm` has the rest.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::common::server::{PATIENCE, Server};
use crate::common::{self, Folder, Run, under_ulimit};

/// Prints its port, and then a line whenever its last connection has ended.
const ECHO: &str = "
    (import (segue) (segue net))
    (define listener (tcp-listen 0))
    (define open 0)
    (define (echo in out)
      (guard (gone ((file-error? gone) #f))
        (generator-for-each (lambda (bytes) (write-bytevector bytes out) (flush-output-port out))
                            (lambda () (read-available in))))
      (close-port in)
      (close-port out)
      (set! open (- open 1))
      (when (= open 0) (print 'quiet)))
    (print (tcp-listener-port listener))
    (do () (#f)
      (let-values (((in out) (tcp-accept listener 'binary)))
        (set! open (+ open 1))
        (fork echo in out)))";

fn start(options: &[&str], program: &str) -> Server {
    let folder = Folder::with(&[("main.scm", program)]);
    Server::start(folder.command(&["run"]).args(options).arg("main.scm"))
}

fn descriptors(server: &Server) -> usize {
    fs::read_dir(format!("/proc/{}/fd", server.process.id())).unwrap().count()
}

/// For this process, and the servers that it starts.
fn allow_descriptors(count: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    assert_eq!(unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) }, 0);
    limit.rlim_cur = limit.rlim_cur.max(count);
    // SAFETY: as above.
    let status = unsafe { libc::setrlimit(libc::RLIMIT_NOFILE, &limit) };
    assert_eq!(status, 0, "this test needs `ulimit -Hn` to be at least {count}");
}

#[test]
fn five_thousand_connections_lose_no_byte_and_leak_no_descriptor() {
    const CLIENTS: usize = 5000;
    let message =
        |client: usize, round: usize| format!("{client}/{round};").repeat(1 + client % 97);
    allow_descriptors(CLIENTS as u64 + 200);
    let mut server = start(&[], ECHO);
    let idle = descriptors(&server);
    let mut clients: Vec<_> = (0..CLIENTS).map(|_| server.connect()).collect();
    for round in 0..3 {
        for (number, client) in clients.iter_mut().enumerate() {
            client.write_all(message(number, round).as_bytes()).unwrap();
        }
        for (number, client) in clients.iter_mut().enumerate().rev() {
            let mut echoed = vec![0; message(number, round).len()];
            client.read_exact(&mut echoed).unwrap();
            assert_eq!(echoed, message(number, round).as_bytes());
        }
    }
    assert_eq!(descriptors(&server), idle + CLIENTS);
    for mut client in clients {
        client.shutdown(Shutdown::Write).unwrap();
        assert_eq!(client.read(&mut [0]).unwrap(), 0);
    }
    assert_eq!(server.line(), "quiet");
    assert_eq!(descriptors(&server), idle);
}

#[test]
fn a_long_stream_comes_back_in_order() {
    let sent: Vec<u8> = (0..4_000_000u32).flat_map(u32::to_le_bytes).collect();
    let server = start(&["--max-memory", "4M"], ECHO);
    let (client, mut echoed) = (server.connect(), Vec::new());
    thread::scope(|scope| {
        scope.spawn(|| {
            (&client).write_all(&sent).unwrap();
            client.shutdown(Shutdown::Write).unwrap();
        });
        (&client).read_to_end(&mut echoed).unwrap();
    });
    assert!(echoed == sent);
}

#[test]
fn a_client_that_leaves_half_way_troubles_nobody_else() {
    let mut server = start(&[], ECHO);
    let idle = descriptors(&server);
    let mut steady = server.connect();
    // It sends without reading until the server, stuck in a write, has stopped reading too.
    let mut leaver = server.connect();
    leaver.set_write_timeout(Some(Duration::from_millis(200))).unwrap();
    while leaver.write(&[0; 1 << 16]).is_ok() {}
    let mut ping = || {
        steady.write_all(b"ping").unwrap();
        let mut echoed = [0; 4];
        steady.read_exact(&mut echoed).unwrap();
        assert_eq!(&echoed, b"ping");
    };
    ping();
    drop(leaver);
    ping();
    drop(steady);
    assert_eq!(server.line(), "quiet");
    assert_eq!(descriptors(&server), idle);
}

#[test]
fn a_listener_is_on_loopback_unless_told_otherwise() {
    let server = start(&[], ECHO);
    let listening = format!(" 0100007F:{:04X} 00000000:0000 0A ", server.port);
    assert!(fs::read_to_string("/proc/net/tcp").unwrap().contains(&listening));
}

#[test]
fn an_idle_scheduler_blocks() {
    for wait in ["(tcp-accept listener)", "(sleep 1000)"] {
        let program = format!(
            "(import (segue) (segue net))
             (define listener (tcp-listen 0))
             (print (tcp-listener-port listener))
             (join (fork (lambda () {wait})))"
        );
        let server = start(&[], &program);
        let activity = || {
            let status = fs::read_to_string(format!("/proc/{}/status", server.process.id()));
            let wanted = |line: &&str| line.starts_with("State:") || line.contains("ctxt_switches");
            status.unwrap().lines().filter(wanted).collect::<String>()
        };
        // One that spins never sleeps, and one that ticks goes on switching.
        let start = Instant::now();
        loop {
            let before = activity();
            thread::sleep(Duration::from_millis(300));
            if before.contains("sleeping") && activity() == before {
                break;
            }
            assert!(start.elapsed() < PATIENCE, "{before}");
        }
    }
}

#[test]
fn unreachable_sockets_are_flushed_and_closed_before_descriptors_run_out() {
    let program = "(import (segue) (segue net))
        (define listener (tcp-listen 0))
        (define (connect) (tcp-connect \"127.0.0.1\" (tcp-listener-port listener)))
        (define (abandon message) (let-values (((in out) (connect))) (write message out)))
        (abandon 'last-words)
        (define-values (kept-in kept-out) (tcp-accept listener))
        (do ((i 0 (+ i 1))) ((= i 500)) (abandon i) (tcp-accept listener) (tcp-listen 0))
        (print (read kept-in))
        (print (guard (e ((file-error? e) 'too-many))
                 (let hoard ((all '())) (hoard (cons (tcp-listen 0) all)))))";
    assert_eq!(with_few_descriptors(program).output(), "last-words\ntoo-many\n");
}

fn with_few_descriptors(program: &str) -> Run {
    let library = "(define-library (seven) (import (scheme base)) (export n) (begin (define n 7)))";
    let folder = Folder::with(&[("main.scm", program), ("six.scm", "6"), ("seven.sld", library)]);
    Run::of(&mut under_ulimit("-n 32", &folder.command(&["run", "-I", ".", "main.scm"])), "")
}

#[test]
fn whatever_opens_a_descriptor_collects_when_there_is_none() {
    let program = r#"(import (segue) (segue net))
        (define hoard '())
        (define (crowded thunk)
          (guard (e ((file-error? e) (set! hoard '())))
            (do () (#f) (set! hoard (cons (open-input-file "six.scm") hoard))))
          (thunk))
        (crowded (lambda () (sleep 0.001)))
        (print (crowded (lambda () (read (open-input-file "six.scm")))))
        (print (crowded (lambda () (read-u8 (open-binary-input-file "six.scm")))))
        (crowded (lambda () (close-port (open-output-file "out"))))
        (crowded (lambda () (close-port (open-binary-output-file "out"))))
        (crowded (lambda () (load "six.scm")))
        (print (crowded (lambda () (eval '(include "six.scm") (interaction-environment)))))
        (print (crowded (lambda () (eval 'n (environment '(seven))))))
        (define listener (crowded (lambda () (tcp-listen 0 "localhost"))))
        (crowded (lambda () (tcp-connect "localhost" (tcp-listener-port listener))))
        (crowded (lambda () (tcp-accept listener)))"#;
    assert_eq!(with_few_descriptors(program).output(), "6\n54\n6\n7\n");
}

#[test]
fn accepting_waits_for_a_descriptor_if_another_thread_could_free_one() {
    let program = r#"(import (segue) (segue net))
        (define listener (tcp-listen 0))
        (define-values (in out) (tcp-connect "127.0.0.1" (tcp-listener-port listener)))
        (define hoard '())
        (guard (e ((file-error? e) #f))
          (do () (#f) (set! hoard (cons (open-input-file "six.scm") hoard))))
        (define (accept)
          (guard (e ((timeout? e) 'timeout) ((file-error? e) 'refused))
            (tcp-accept listener)
            'accepted))
        (print (accept))
        (print (join (fork call-with-timeout 0.02 accept)))
        (define acceptor (fork accept))
        (for-each close-port hoard)
        (print (join acceptor))
        (close-port in)"#;
    assert_eq!(with_few_descriptors(program).output(), "refused\ntimeout\naccepted\n");
}

const LONG: u64 = 20_000_000;

/// Runs a program that writes `LONG` bytes to `peer` in one go, and then does the `rest`.
fn sending<T: Send>(rest: &str, peer: impl FnOnce(TcpStream) -> T + Send) -> (Run, T) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let program = format!(
        "(import (segue) (segue net))
         (define in #f)
         (define out #f)
         (let-values (((i o) (tcp-connect \"127.0.0.1\" {port} 'binary))) (set! in i) (set! out o))
         (write-bytevector (make-bytevector {LONG} 7) out)
         {rest}"
    );
    thread::scope(|scope| {
        let peer = scope.spawn(|| {
            let (stream, _) = listener.accept().unwrap();
            stream.set_read_timeout(Some(PATIENCE)).unwrap();
            peer(stream)
        });
        (common::run_source(&[], &program), peer.join().unwrap())
    })
}

fn count_bytes(mut stream: impl Read) -> u64 {
    io::copy(&mut stream, &mut io::sink()).unwrap()
}

const FORGET_OUTPUT: &str = "(set! out #f) (do ((i 0 (+ i 1))) ((= i 300)) (make-vector 100000 0))";

#[test]
fn a_socket_gets_all_its_output_however_the_program_ends() {
    for (ending, status) in [
        ("", 0),
        ("(emergency-exit 4)", 4),
        ("(car 1)", 70),
        ("(close-port out)", 0),
        ("(close-port out) (close-port in)", 0),
        (&format!("(set! in #f) {FORGET_OUTPUT}"), 0),
    ] {
        // Input that is never read makes a careless close reset the connection.
        let (run, received) = sending(ending, |mut stream| {
            stream.write_all(b"hello").unwrap();
            count_bytes(stream)
        });
        assert_eq!((run.status, received), (status, LONG), "{ending}: {run:?}");
    }
}

#[test]
fn a_peer_that_answers_all_along_gets_all_the_output() {
    let (run, echoed) = sending("", |stream| io::copy(&mut &stream, &mut &stream).unwrap());
    assert_eq!((run.output(), echoed), ("", LONG));
}

#[test]
fn a_collected_port_goes_on_sending_while_the_program_runs() {
    let (run, ()) = sending(&format!("{FORGET_OUTPUT} (print (read-u8 in))"), |mut stream| {
        assert_eq!(count_bytes((&stream).take(LONG)), LONG);
        stream.write_all(&[42]).unwrap();
    });
    assert_eq!(run.output(), "42\n");
}

#[test]
fn dropping_an_engine_delivers_its_output() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let peer = thread::spawn(move || count_bytes(listener.accept().unwrap().0));
    let engine = segue::Engine::new().unwrap();
    let program = format!(
        "(import (segue net))
         (define-values (in out) (tcp-connect \"127.0.0.1\" {port} 'binary))
         (write-bytevector (make-bytevector {LONG} 7) out)"
    );
    engine.eval::<()>(&program).unwrap();
    drop(engine);
    assert_eq!(peer.join().unwrap(), LONG);
}

/// `runtime/port/drain.rs` tests a peer that stalls, with less patience than a program has.
#[test]
fn output_that_a_peer_never_took_fails_the_program() {
    let (run, _) = sending("", |stream| count_bytes(stream.take(1)));
    run.expect(70, &["cannot deliver output to 127.0.0.1:"]);
}

//! SIGTERM, SIGINT and SIGHUP. The first has the program run its cleanups, and the process dies of
//! it once the output is flushed. A second kills at once.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::time::{Duration, Instant};

use crate::runtime::Interrupter;

const ENDINGS: [(c_int, &str); 3] =
    [(libc::SIGTERM, "SIGTERM"), (libc::SIGINT, "SIGINT"), (libc::SIGHUP, "SIGHUP")];
/// How soon a signal must come again to be an echo of itself.
const ECHO: Duration = Duration::from_millis(100);
/// A system call that begins just after the signal is not cut short by it, so a timer follows.
const NUDGE: libc::timeval = libc::timeval { tv_sec: 0, tv_usec: 50_000 };

static PROGRAM: OnceLock<Interrupter> = OnceLock::new();
/// The first signal, or 0, and when it came.
static RECEIVED: AtomicI32 = AtomicI32::new(0);
static RECEIVED_AT: OnceLock<Instant> = OnceLock::new();
static HAS_ENDED: AtomicBool = AtomicBool::new(false);
static AWAITS_ENTRY: AtomicBool = AtomicBool::new(false);

type Handler = extern "C" fn(c_int, &libc::siginfo_t, *mut c_void);

/// A signal that the process was started ignoring, as by `nohup`, stays ignored.
pub fn watch(program: Interrupter) {
    PROGRAM.get_or_init(|| program);
    // SAFETY: the default action runs no code. Were SIGCHLD ignored, no child would leave a status.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    for (signal, _) in ENDINGS {
        // SAFETY: zero is a valid action, and with no new one the call only reads the old into it.
        let is_ignored = unsafe {
            let mut old: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut old);
            old.sa_sigaction == libc::SIG_IGN
        };
        if !is_ignored {
            install(signal, receive);
        }
    }
}

/// From now on a signal cuts nothing short, since only cleanups and output are left.
pub fn let_finish() {
    HAS_ENDED.store(true, SeqCst);
}

pub fn has_come() -> bool {
    RECEIVED.load(SeqCst) != 0
}

/// The name of the signal that has come.
pub fn received() -> Option<&'static str> {
    ENDINGS.into_iter().find(|&(signal, _)| signal == RECEIVED.load(SeqCst)).map(|(_, name)| name)
}

/// Reads an entry of the REPL, unless a signal comes. The readers that this is for wait again when
/// a signal wakes them, so the handler ends their input.
pub fn unless_signalled<T>(read: impl FnOnce() -> T) -> Option<T> {
    AWAITS_ENTRY.store(true, SeqCst);
    let entry = (!has_come()).then(read);
    AWAITS_ENTRY.store(false, SeqCst);
    entry.filter(|_| !has_come())
}

/// Returns only if no signal has come.
pub fn die_if_signalled() {
    if has_come() {
        die(RECEIVED.load(SeqCst));
    }
}

/// Without `SA_RESTART`, so that a read that is waiting returns.
fn install(signal: c_int, handler: Handler) {
    // SAFETY: zero is a valid action, and the handlers here use only atomics and system calls.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER;
        libc::sigaction(signal, &action, null_mut());
    }
}

extern "C" fn receive(signal: c_int, info: &libc::siginfo_t, _: *mut c_void) {
    if let Err(first) = RECEIVED.compare_exchange(0, signal, SeqCst, SeqCst) {
        if first != signal || !is_echo(info) {
            die(signal);
        }
        return;
    }
    RECEIVED_AT.set(Instant::now()).ok();
    if AWAITS_ENTRY.load(SeqCst) {
        // SAFETY: the path is a C string, and standard input stays an open descriptor.
        unsafe {
            libc::dup2(libc::open(c"/dev/null".as_ptr(), libc::O_RDONLY), libc::STDIN_FILENO)
        };
    } else if let Some(program) = PROGRAM.get().filter(|_| !HAS_ENDED.load(SeqCst)) {
        program.quit();
        install(libc::SIGALRM, nudge);
        let timer = libc::itimerval { it_interval: NUDGE, it_value: NUDGE };
        // SAFETY: it reads only `timer`.
        unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, null_mut()) };
    }
}

extern "C" fn nudge(_: c_int, _: &libc::siginfo_t, _: *mut c_void) {}

/// One event can send a signal twice. `timeout` signals its child and then its whole group, and when
/// a terminal closes, both the shell and the kernel send SIGHUP.
fn is_echo(info: &libc::siginfo_t) -> bool {
    // SAFETY: these signals carry their sender, which is 0 for the kernel. `getpgrp` cannot fail.
    let (sender, group_leader) = unsafe { (info.si_pid(), libc::getpgrp()) };
    (info.si_code == libc::SI_KERNEL || sender == group_leader)
        && RECEIVED_AT.get().is_none_or(|first| first.elapsed() < ECHO)
}

fn die(signal: c_int) -> ! {
    // SAFETY: none of these runs any of our code.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        // The first process of a container cannot be killed that way.
        libc::_exit(128 + signal)
    }
}

//! gdb's JIT interface: a list of ELF files in memory, and a function that the debugger breaks on
//! to learn of each change to it.

use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

use super::sections::symbol_file;
use crate::image::Image;

#[repr(C)]
struct Descriptor {
    version: u32,
    action: Action,
    relevant: *mut Entry,
    first: *mut Entry,
}

#[repr(u32)]
enum Action {
    Register = 1,
    Unregister = 2,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    file: *const u8,
    file_bytes: u64,
}

// The two names are gdb's. They are weak, so that a host with another JIT still links.
std::arch::global_asm!(
    ".pushsection .text",
    ".p2align 2",
    ".weak __jit_debug_register_code",
    ".type __jit_debug_register_code, %function",
    "__jit_debug_register_code: ret",
    ".popsection",
    ".pushsection .data",
    ".p2align 3",
    ".weak __jit_debug_descriptor",
    ".type __jit_debug_descriptor, %object",
    "__jit_debug_descriptor: .long 1",
    ".zero {after_version}",
    ".popsection",
    after_version = const size_of::<Descriptor>() - size_of::<u32>(),
);

unsafe extern "C" {
    static mut __jit_debug_descriptor: Descriptor;
    safe fn __jit_debug_register_code();
}

/// Guards the descriptor and the links of every entry.
static LIST: Mutex<()> = Mutex::new(());

static IS_EXPECTED: AtomicBool = AtomicBool::new(false);

/// Asked once, since reading the file takes about as long as a small `eval`.
static IS_TRACED: LazyLock<bool> = LazyLock::new(|| {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter_map(|line| line.strip_prefix("TracerPid:")).any(|pid| pid.trim() != "0")
});

/// Describes all code that this process loads from now on, though no debugger is attached yet.
pub fn expect_debugger() {
    IS_EXPECTED.store(true, Relaxed);
}

/// The debugger knows an image for as long as this lives.
#[derive(Debug)]
pub struct Registration {
    entry: NonNull<Entry>,
    _file: Vec<u8>,
}

// SAFETY: its entry is touched only under `LIST`, whichever thread drops it.
unsafe impl Send for Registration {}

/// Does nothing unless a debugger is attached or expected.
pub fn register(image: &Image, address: u64) -> Option<Registration> {
    (IS_EXPECTED.load(Relaxed) || *IS_TRACED).then(|| Registration::of(symbol_file(image, address)))
}

impl Registration {
    fn of(file: Vec<u8>) -> Self {
        let entry = NonNull::from(Box::leak(Box::new(Entry {
            next: ptr::null_mut(),
            previous: ptr::null_mut(),
            file: file.as_ptr(),
            file_bytes: file.len() as u64,
        })));
        let _list = LIST.lock();
        // SAFETY: the lock is held, and an entry leaves the list before it is freed.
        unsafe {
            let (entry, next) = (entry.as_ptr(), __jit_debug_descriptor.first);
            (*entry).next = next;
            if !next.is_null() {
                (*next).previous = entry;
            }
            __jit_debug_descriptor.first = entry;
            (__jit_debug_descriptor.action, __jit_debug_descriptor.relevant) =
                (Action::Register, entry);
        }
        __jit_debug_register_code();
        Self { entry, _file: file }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let (_list, entry) = (LIST.lock(), self.entry.as_ptr());
        // SAFETY: as in `of`, which made this entry from a box that nothing else frees.
        unsafe {
            let Entry { next, previous, .. } = *entry;
            if !next.is_null() {
                (*next).previous = previous;
            }
            if previous.is_null() {
                __jit_debug_descriptor.first = next;
            } else {
                (*previous).next = next;
            }
            (__jit_debug_descriptor.action, __jit_debug_descriptor.relevant) =
                (Action::Unregister, entry);
            __jit_debug_register_code();
            drop(Box::from_raw(entry));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first byte of each one-byte file in the list. Other tests' files are longer.
    fn listed() -> Vec<u8> {
        let _list = LIST.lock();
        // SAFETY: the lock is held, and a listed entry's file is alive.
        unsafe {
            let first = __jit_debug_descriptor.first.as_ref();
            let entries = std::iter::successors(first, |entry| entry.next.as_ref());
            entries.filter(|entry| entry.file_bytes == 1).map(|entry| *entry.file).collect()
        }
    }

    #[test]
    fn threads_register_and_drop_in_any_order() {
        let [oldest, middle, newest] = [1, 2, 3].map(|byte| Registration::of(vec![byte]));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _ in 0..1000 {
                        drop([4, 5, 6].map(|byte| Registration::of(vec![byte])));
                    }
                });
            }
        });
        assert_eq!(listed(), [3, 2, 1]);
        drop(middle);
        assert_eq!(listed(), [3, 1]);
        drop(newest);
        assert_eq!(listed(), [1]);
        drop(oldest);
        assert!(listed().is_empty());
    }
}

//! Switches stacks, and saves the old stack pointer. Cloning needs that, and corosensei hides it.
//!
//! ```text
//! | frames         |    Everything that a stopped stack needs lies between its base and the saved
//! | zero or unused |    stack pointer. The compiler spills the other registers into the frames,
//! | rbp or x29     |    since the switch clobbers them, and uses no red zone across it.
//! | rbx or x19     |
//! | resume address | <- saved stack pointer
//! ```

use std::arch::asm;
use std::ffi::c_void;

/// Makes an empty stack look stopped, so that switching to it calls `entry` with the message. The
/// zeros, as its frame pointer and return address, end backtraces and the search for a handler.
///
/// # Safety
/// `base` is the aligned top of a stack that is not in use.
pub(super) unsafe fn prepare(base: usize, entry: unsafe extern "C" fn(*mut c_void) -> !) -> usize {
    let stopped = [entry as usize, 0, 0, 0];
    let stack_pointer = base - size_of_val(&stopped);
    // SAFETY: the caller promises that `base` is aligned and that the stack below it is unused.
    unsafe { (stack_pointer as *mut [usize; 4]).write(stopped) };
    stack_pointer
}

/// Stores the stack pointer in `save`, and returns `message` from the switch that stopped at `to`.
///
/// # Safety
/// `save` is writable. `to` was saved by a `switch` or came from [`prepare`], and the stack above
/// `to` is as it was then.
#[inline(never)]
pub(super) unsafe fn switch(save: *mut usize, to: usize, mut message: *mut c_void) -> *mut c_void {
    // SAFETY: the caller promises that `to` points at the layout drawn above. When control comes
    // back, the stack pointer and the two registers that cannot be named as clobbered have been
    // restored.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!(
            "push rbp",
            "push rbx",
            "lea rax, [rip + 2f]",
            "push rax",
            "mov [rsi], rsp",
            "mov rsp, rdx",
            "pop rax",
            "pop rbx",
            "pop rbp",
            "jmp rax",
            "2:",
            inout("rdi") message, in("rsi") save, in("rdx") to,
            lateout("r12") _, lateout("r13") _, lateout("r14") _, lateout("r15") _,
            clobber_abi("C"),
        );
        #[cfg(target_arch = "aarch64")]
        asm!(
            "adr x16, 2f",
            "stp x16, x19, [sp, #-32]!",
            "str x29, [sp, #16]",
            "mov x3, sp",
            "str x3, [x1]",
            "mov sp, x2",
            "ldr x29, [sp, #16]",
            "ldp x16, x19, [sp], #32",
            "mov x30, xzr",
            "br x16",
            "2:",
            "hint #36", // bti j, a landing pad where branch targets are enforced
            inout("x0") message, in("x1") save, in("x2") to,
            lateout("x20") _, lateout("x21") _, lateout("x22") _, lateout("x23") _,
            lateout("x24") _, lateout("x25") _, lateout("x26") _, lateout("x27") _,
            lateout("x28") _,
            clobber_abi("C"),
        );
    }
    message
}

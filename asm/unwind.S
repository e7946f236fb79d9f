// Symbols and call-frame information, for every target. None of this is ever run.
//
// An unwinder goes from a primitive to `main` like this, innermost first:
//
//   Rust's stack   the primitive ... segue_service, __morestack
//   a segment      frames ... segue_mark, frames ... segue_segment, __morestack
//   the first      frames ... segue_segment, __morestack
//   Rust's stack   Runtime::run ... main
//
// gdb takes a caller at a lower address for a corrupt stack, unless that caller is `__morestack`,
// as in GCC's split stacks. So each change of stack feigns a return there.
//
// The target defines the DWARF numbers DWARF_SP, DWARF_RETURN, DWARF_CONTEXT and DWARF_MARK; POPPED,
// the bytes that a return takes off the stack; REMEMBER_COUNT, an expression for what `remember`
// has in the count register when it asks for a service; and the macro `host_frame`.

// Begins a symbol with its own call-frame information, and defines `end_function` to end it.
.macro function name
        .type   \name, %function
\name:
        .cfi_startproc
        .cfi_offset DWARF_RETURN, -POPPED
    .macro end_function
        .cfi_endproc
        .size   \name, . - \name
    .endm
.endm

.macro next_function name, alignment=0
        end_function
        .purgem end_function
        .p2align \alignment
        function \name
.endm

.macro routine name
        next_function segue_\name, 5
.endm

// From here on the return address is `offset` bytes above where the register points.
.macro returns_at register, offset
        .cfi_def_cfa \register, \offset + POPPED
.endm

// An unwinder looks up the byte before a return address. So a routine that is returned to is a
// mere label, inside a symbol that begins earlier.
.macro return_point name
        nop
        .p2align 5
segue_\name:
.endm

// ---- DWARF expressions, in postfix

#define PLUS            0x22
#define MINUS           0x1c
#define TIMES           0x1e
#define AND             0x1a
#define OR              0x21
#define EQUAL           0x29
#define UNEQUAL         0x2e
#define FETCH           0x06
#define SMALL(n)        (0x30 + n)
#define NUMBER(n)       0x0a, ((n) & 0xff), ((n) >> 8)
#define REGISTER(r)     (0x70 + r), 0
#define FIELD(name)     REGISTER(DWARF_CONTEXT), NUMBER(CONTEXT_##name), PLUS, FETCH
// `yes` where the test gives 1, and `no` where it gives 0.
#define CHOOSE(test, yes, no) yes, no, MINUS, test, TIMES, no, PLUS

// The caller's value of the register is that of the expression.
.macro caller_has register, expression:vararg
        .set    .Llength, 0
    .irp byte, \expression
        .set    .Llength, .Llength + 1
    .endr
        .cfi_escape 0x16, \register, (.Llength & 0x7f) | 0x80, .Llength >> 7, \expression
.endm

// ---- Changes of stack

// A DWARF expression cannot refer to a label. But each segment's pseudo-mark holds the address of
// `segue_segment_underflow`, so labels are reached as offsets from that address.
#define SEGMENT_UNDERFLOW \
        FIELD(SEGMENT_START), FIELD(SEGMENT_BYTES), PLUS, NUMBER(MARK_BYTES), MINUS, FETCH
#define BACK_TO(label)  NUMBER(segue_segment_underflow - label)
#define INTO_SEGMENT_IF(test) \
        SEGMENT_UNDERFLOW, CHOOSE(test(), BACK_TO(.Linto_segment), BACK_TO(.Linto_host)), MINUS

// The stack pointer in the segment before, or 0 in the first.
#define OLDER_FRAMES    REGISTER(DWARF_SP), NUMBER(MARK_PAYLOAD - POPPED), PLUS, FETCH
#define IS_LINKED()     OLDER_FRAMES, SMALL(0), UNEQUAL

// The two places in `__morestack` that are feigned, and the frame of a segment's pseudo-mark.
.macro segment_base
        next_function __morestack, 5
        nop
.Linto_segment:
        nop
        host_frame
        nop
.Linto_host:
        nop
        next_function segue_segment
        returns_at DWARF_SP, (MARK_BYTES - POPPED)
        caller_has DWARF_RETURN, INTO_SEGMENT_IF(IS_LINKED)
        caller_has DWARF_SP, CHOOSE(IS_LINKED(), OLDER_FRAMES, FIELD(HOST_STACK))
.endm

// Whether the context's stack pointer is at this service's return address. If not, the frames of
// compiled code are passed over. It is not:
// - in the service of an outer run, whose frames have been shown with those of the inner one;
// - once the run has ended, and the pointer is 0 or Rust's own;
// - under `remember`, which has pushed registers. REMEMBER_COUNT in the count register shows this.
#define IS_INNERMOST    REGISTER(DWARF_SP), FIELD(HOST_STACK), EQUAL
#define IS_RUNNING \
        FIELD(STACK_POINTER), SMALL(0), UNEQUAL, FIELD(STACK_POINTER), FIELD(HOST_STACK), UNEQUAL, AND
#define IS_CALL \
        FIELD(ARGUMENT_COUNT), REMEMBER_COUNT, UNEQUAL, FIELD(ARGUMENT_COUNT), SMALL(0), EQUAL, OR
#define HAS_FRAMES()    IS_INNERMOST, IS_RUNNING, AND, IS_CALL, AND

// From here on `service` is on Rust's stack.
.macro on_host_stack
        .cfi_remember_state
        caller_has DWARF_RETURN, INTO_SEGMENT_IF(HAS_FRAMES)
        caller_has DWARF_SP, CHOOSE(HAS_FRAMES(), FIELD(STACK_POINTER), REGISTER(DWARF_SP))
.endm

.macro off_host_stack
        .cfi_restore_state
.endm

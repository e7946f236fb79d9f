// The trampolines for x86-64: the ways between Rust and compiled code, and the stack primitives.
//
// All but `enter`, `remember` and the two underflows are entered as a procedure is:
//
//   rdi rsi rcx r8 r9 r10  arguments       r14  context                rsp -> return address
//   eax                    their count     r15  allocation pointer
//   rbx                    closure         r13  top mark               the result goes in rdi
//
// Every other register is free. Each trampoline has a fast path. In any other case it asks Rust for
// a service that puts things right, and starts again. Pictures have higher addresses on top.
// `src/layout` has the offsets.
//
// This is assembled once for each `Strategy`. By default CALL_AND_RET, COPY_ALL and TRACED are 0.

#include "layout.h"

        .intel_syntax noprefix
        .text

#define DWARF_SP        7
#define DWARF_RETURN    16
#define DWARF_CONTEXT   14
#define DWARF_MARK      13
#define POPPED          8
#define REMEMBER_COUNT  FIELD(REMEMBERED_END), SMALL(8), MINUS, FETCH
#include "unwind.S"

// What `enter` has pushed.
.macro host_frame
        returns_at DWARF_SP, 56
        .cfi_offset rbx, -16
        .cfi_offset rbp, -24
        .cfi_offset r12, -32
        .cfi_offset r13, -40
        .cfi_offset r14, -48
        .cfi_offset r15, -56
.endm

.macro pushed words
        .cfi_adjust_cfa_offset \words * 8
.endm

// Asks Rust for a service, after which it may go on at `again`.
.macro ask number, again
    .ifnb \again
        lea     rdx, [rip + \again]
    .endif
        mov     r11d, \number
        jmp     service
.endm

// Shows the stack to a trace. Keeps the registers of a call.
.macro probe event
#if TRACED
        mov     qword ptr [r14 + CONTEXT_PROBE], \event
        ask     SERVICE_PROBE, .Lprobed\@
.Lprobed\@:
#endif
.endm

.macro return
#if CALL_AND_RET
        ret
#else
        pop     rdx
        pushed  -1
        jmp     rdx
        pushed  1
#endif
.endm

.macro tail_call procedure, count
        mov     rbx, \procedure
        mov     eax, \count
        jmp     [rbx + PROCEDURE_CODE]
.endm

// ---- Between Rust and compiled code

.macro save_registers
        mov     rbp, [r14 + CONTEXT_ARGUMENTS]
        mov     [rbp], rdi
        mov     [rbp + 8], rsi
        mov     [rbp + 16], rcx
        mov     [rbp + 24], r8
        mov     [rbp + 32], r9
        mov     [rbp + 40], r10
        mov     [r14 + CONTEXT_ARGUMENT_COUNT], rax
        mov     [r14 + CONTEXT_PROCEDURE], rbx
        mov     [r14 + CONTEXT_STACK_POINTER], rsp
        mov     [r14 + CONTEXT_HEAP_TOP], r15
        mov     [r14 + CONTEXT_MARK], r13
.endm

// void segue_enter(Context *, void *code): runs `code` with the registers in the context.
        .p2align 5
function segue_enter
    .irp register, rbx, rbp, r12, r13, r14, r15, rax       // rax only aligns the stack
        push    \register
        pushed  1
    .endr
        host_frame
        mov     r14, rdi
        mov     [r14 + CONTEXT_HOST_STACK], rsp
        mov     rax, rsi
        jmp     resume

// Where a service sends compiled code to make `segue_enter` return.
routine leave
        host_frame
        mov     rsp, [r14 + CONTEXT_HOST_STACK]
    .irp register, rax, r15, r14, r13, r12, rbp, rbx
        pop     \register
        pushed  -1
    .endr
        ret

// The closure holds the primitive's number.
routine primitive
        mov     r11d, [rbx + PROCEDURE_CAPTURES]
        shr     r11d, TAG_BITS
        add     r11d, SERVICE_PRIMITIVE

// Puts the registers in the context, and calls Rust on Rust's own stack. Rust may change any of
// them, and answers with the address to go on at, or with 0 to return the first argument.
// In: r11d = the service, rdx = an address for it.
next_function segue_service
service:
        save_registers
        mov     rsp, [r14 + CONTEXT_HOST_STACK]
        on_host_stack
        mov     rdi, [r14 + CONTEXT_RUNTIME]
        mov     esi, r11d
        mov     rax, [r14 + CONTEXT_ENTRIES]
        call    [rax + r11 * 8]
resume:
        mov     rsp, [r14 + CONTEXT_STACK_POINTER]
        off_host_stack
        mov     r15, [r14 + CONTEXT_HEAP_TOP]
        mov     r13, [r14 + CONTEXT_MARK]
        mov     rbp, [r14 + CONTEXT_ARGUMENTS]
        mov     rdi, [rbp]
        test    rax, rax
        jnz     1f
        return
1:      mov     rdx, rax
        mov     rsi, [rbp + 8]
        mov     rcx, [rbp + 16]
        mov     r8, [rbp + 24]
        mov     r9, [rbp + 32]
        mov     r10, [rbp + 40]
        mov     rax, [r14 + CONTEXT_ARGUMENT_COUNT]
        mov     rbx, [r14 + CONTEXT_PROCEDURE]
        jmp     rdx

routine call_host
        ask     SERVICE_CALL_HOST

// If the token is a fixnum, the host frame is the caller of `segue_enter`, so returning to it needs
// no service.
routine return_to_host
        test    dil, TAG_MASK
        jz      1f
        ask     SERVICE_RETURN_TO_HOST
1:      save_registers
        jmp     segue_leave

routine apply
        ask     SERVICE_APPLY

routine apply_values
        ask     SERVICE_APPLY_VALUES

routine misapplied
        ask     SERVICE_MISAPPLIED

// In: rdx = where to go on, just after the number of required arguments.
routine gather_rest
        ask     SERVICE_GATHER_REST

routine collect
        ask     SERVICE_COLLECT

routine grow_stack
        ask     SERVICE_GROW_STACK

routine poll
        ask     SERVICE_POLL

routine note_pause
        probe   PROBE_PAUSE
        return

routine wrapper
        mov     rbx, [rbx + WRAPPER_PROCEDURE]
        jmp     [rbx + PROCEDURE_CODE]

// The write barrier's slow half, reached by `call`: a nursery address has just been stored at rax.
// Changes only rax and rdx. A full buffer is emptied without collecting, so the registers that are
// pushed meanwhile need no descriptor.
routine remember
        mov     rdx, rax
        sub     rdx, [r14 + CONTEXT_NURSERY]
        cmp     rdx, NURSERY_SPAN
        jb      1f
        movzx   edx, al
        add     rdx, [r14 + CONTEXT_REMEMBERED_END]
        cmp     rax, [rdx]
        je      1f
        mov     [rdx], rax
        mov     rdx, [r14 + CONTEXT_REMEMBERED_TOP]
        mov     [rdx], rax
        add     rdx, 8
        mov     [r14 + CONTEXT_REMEMBERED_TOP], rdx
        cmp     rdx, [r14 + CONTEXT_REMEMBERED_END]
        je      2f
1:      ret
2:      push    r11
        pushed  1
        push    rbp
        pushed  1
        sub     rsp, 15 * 8
        pushed  15
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
        movsd   [rsp + \n * 8], xmm\n
    .endr
        ask     SERVICE_FLUSH_REMEMBERED, 3f
3:
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
        movsd   xmm\n, [rsp + \n * 8]
    .endr
        add     rsp, 15 * 8
        pushed  -15
        pop     rbp
        pushed  -1
        pop     r11
        pushed  -1
        ret

// ---- Several values, or none

.macro if_takes_several address, target
        test    byte ptr [\address - FIRST_MASK_BEFORE - DESCRIPTOR_GAP], TAKES_SEVERAL
        jnz     \target
.endm

// `if_object` jumps if rdi has the tag that tuples share with other objects, and changes rdx. For
// such an object, `unless_tuple` jumps if it is not a tuple.
.macro if_object target
        lea     edx, [rdi - OBJECT_TAG]
        test    dl, TAG_MASK
        jz      \target
.endm

.macro unless_tuple target
        cmp     byte ptr [rdi - OBJECT_TAG], TUPLE_KIND
        jne     \target
.endm

routine values
        cmp     eax, 1
        jne     1f
        return
1:      ask     SERVICE_PACK_VALUES, segue_return_values

// Returns the tuple in rdi, if the frame's descriptor allows. Rust looks beyond a mark, or raises.
routine return_values
        cmp     rsp, r13
        je      1f
        mov     rdx, [rsp]
        if_takes_several rdx, 2f
1:      ask     SERVICE_RETURN_VALUES
2:      return

// ---- Pushing marks

.macro push_mark tag, payload, rest
    .irp word, EMPTY_LIST, r13, \payload, \tag, \rest
        push    \word
        pushed  1
    .endr
        lea     rdx, [rip + segue_underflow]
        push    rdx
        returns_at DWARF_SP, 0
        mov     r13, rsp
.endm

// (%call-merged tag payload frames thunk): as `%call-marked`, but if the call is in tail position
// of a mark with the same tag, that mark is reused, with the new payload. If `tag` is #f, any such
// mark is reused, and keeps its own tag and payload. So loops stay in constant space.
routine call_merged
        cmp     rsp, r13
        jne     segue_call_marked
        cmp     qword ptr [r13 + MARK_REST], 0
        jne     segue_call_marked
        mov     rdx, [r13 + MARK_TAG]
        cmp     rdx, SEGMENT_TAG
        je      segue_call_marked
        cmp     rdi, NO_TAG
        je      1f
        cmp     rdx, rdi
        jne     segue_call_marked
        mov     [r13 + MARK_PAYLOAD], rsi
        mov     qword ptr [r13 + MARK_CACHE], EMPTY_LIST
1:      mov     [r13 + MARK_REST], rcx
        probe   PROBE_MARK
        tail_call r8, 0

// (%call-marked tag payload frames thunk)
//
//      | caller's frame | <- rsp        | caller's frame |
//                                       | mark           | <- rsp, r13      rest -> frames
routine call_marked
        cmp     rsp, [r14 + CONTEXT_STACK_LIMIT]
        jb      1f
.Lpush_mark:                                    // a pending pause would fail the check again
        push_mark rdi, rsi, rcx
#if CALL_AND_RET || TRACED
        mov     rbx, r8
        xor     eax, eax
        mov     rdx, [rbx + PROCEDURE_CODE]
        jmp     segue_enter_mark
#else
        tail_call r8, 0
#endif
1:      ask     SERVICE_NEW_SEGMENT, .Lpush_mark

// ---- Copying frames back

// Gives the size of a captured frame, and its return address in rdx.
.macro size_of frame, size
        mov     rdx, [\frame - FRAMES_TAG]
        mov     \size, [rdx - FRAME_SIZE_BEFORE - DESCRIPTOR_GAP]
.endm

// Steps to the next frame, through a link if one follows. Changes r8.
.macro older frame, size
        add     \frame, \size
        mov     r8, [\frame - FRAMES_TAG]
        xor     r8, -1
        cmovns  \frame, r8
.endm

// Tells a trace where the frames at rsi lie, since copying them back moves rsi on.
.macro note_source
#if TRACED
        mov     [r14 + CONTEXT_RESTORED_FROM], rsi
#endif
.endm

#if COPY_ALL
// Copies all the frames at rsi to just above the top mark, and returns rdi into the first.
.macro restore
        note_source
        xor     eax, eax
        mov     rcx, rsi
6:      size_of rcx, r9d
        add     rax, r9
        older   rcx, r9
        test    rcx, rcx
        jnz     6b
        mov     r10, r13
        sub     r10, rax
        cmp     r10, [r14 + CONTEXT_STACK_LIMIT]
        jb      restore_slowly
        inc     qword ptr [r14 + CONTEXT_UNDERFLOWS]
        add     [r14 + CONTEXT_BYTES_RESTORED], rax
        mov     [r13 + MARK_REST], rcx
        mov     rsp, r10
7:      size_of rsi, r9d
        mov     ecx, r9d
8:      mov     r8, [rsi + rcx - 8 - FRAMES_TAG]
        mov     [r10 + rcx - 8], r8
        sub     ecx, 8
        jnz     8b
        add     r10, r9
        older   rsi, r9
        test    rsi, rsi
        jnz     7b
        probe   PROBE_UNDERFLOW
        pop     rdx
        jmp     rdx
.endm
#else
// Starts to copy back the frame at rsi, which has this size.
.macro unlink size
        inc     qword ptr [r14 + CONTEXT_UNDERFLOWS]
        add     qword ptr [r14 + CONTEXT_BYTES_RESTORED], \size
        mov     rcx, rsi
        older   rcx, \size                      // taking a link now keeps the chain from growing
        mov     [r13 + MARK_REST], rcx
        mov     rsp, r13
.endm

.macro return_into_copy
#if TRACED
        push    rdx
        probe   PROBE_UNDERFLOW
        pop     rdx
#endif
        jmp     rdx
.endm

// Copies the frame at rsi to just above the top mark, and returns rdi into it. Word by word: the
// frame was probably stored that way a moment ago, and a wider load would wait for those stores.
// Each common size has its own code, so that the processor predicts the stack pointer and need
// not wait for the three loads that lead to the size.
.macro restore
        note_source
        size_of rsi, eax
    .irp size, 16, 24, 32, 40, 8, 48
        cmp     eax, \size
        jne     6f
        unlink  \size
      .set .Lslot, \size
      .rept \size / 8 - 1
        .set .Lslot, .Lslot - 8
        push    [rsi + .Lslot - FRAMES_TAG]
      .endr
        return_into_copy
6:
    .endr
        cmp     eax, SMALL_FRAME
        ja      restore_slowly
        unlink  rax
7:      push    [rsi + rax - 8 - FRAMES_TAG]
        sub     eax, 8
        cmp     eax, 8
        jne     7b
        return_into_copy
.endm
#endif

// The code of a slice, in rbx: pushes its mark and copies back one frame, whatever its depth.
//
//      | caller's frame | <- rsp        | caller's frame |
//                                       | mark           | <- r13           rest -> [f2][f3] ...
//      slice -> [f1][f2][f3] ...        | f1             | <- rsp
routine extend
        cmp     eax, 1
        jne     1f
        mov     rsi, [rbx + SLICE_FRAMES]
        test    rsi, rsi
        jz      3f
        cmp     rsp, [r14 + CONTEXT_STACK_LIMIT]
        jb      2f
.Lpush_slice:
        cmp     qword ptr [rbx + SLICE_PAYLOAD], MERGEABLE
        je      9f
4:      push_mark [rbx+SLICE_TAG], [rbx+SLICE_PAYLOAD], rsi
        returns_at DWARF_MARK, 0
5:      probe   PROBE_EXTEND
        restore
        returns_at DWARF_SP, 0
1:      ask     SERVICE_PACK_VALUES, .Lextend_with_tuple
2:      ask     SERVICE_NEW_SEGMENT, .Lpush_slice
3:      cmp     qword ptr [rbx + SLICE_TAG], BUNDLE_TAG         // which may have frames further down
        je      .Lextend_bundle
        probe   PROBE_EXTEND
        return
9:      mov     rdx, [rbx + SLICE_TAG]          // as in `call_merged`
        cmp     rsp, r13
        jne     4b
        cmp     qword ptr [r13 + MARK_REST], 0
        jne     4b
        cmp     rdx, [r13 + MARK_TAG]
        jne     4b
#if TRACED
        mov     [r13 + MARK_REST], rsi
#endif
        jmp     5b
.Lextend_with_tuple:
        mov     rsi, [rbx + SLICE_FRAMES]
        test    rsi, rsi
        jnz     1f
        cmp     qword ptr [rbx + SLICE_TAG], BUNDLE_TAG
        je      .Lextend_bundle
        probe   PROBE_EXTEND
        jmp     segue_return_values
1:      mov     rdx, [rsi - FRAMES_TAG]
        if_takes_several rdx, segue_extend
.Lextend_bundle:                                // or a slice whose frame will refuse the values
        cmp     rsp, [r14 + CONTEXT_STACK_LIMIT]
        jb      2f
.Lpush_bundle:
        push_mark [rbx+SLICE_TAG], [rbx+SLICE_PAYLOAD], [rbx+SLICE_FRAMES]
        probe   PROBE_EXTEND
        if_object 4f
3:      return
4:      unless_tuple 3b
        jmp     segue_return_values
2:      ask     SERVICE_NEW_SEGMENT, .Lpush_bundle

// Runs the code at rdx above a mark that has just been pushed. The default strategy only jumps.
routine enter_mark
#if TRACED
        mov     qword ptr [r14 + CONTEXT_PROBE], PROBE_MARK
        ask     SERVICE_PROBE
#elif CALL_AND_RET
        add     rsp, 8
        pushed  -1
        jmp     call_above_mark
#else
        jmp     rdx
#endif

// Where the frame above a mark returns to. Copies back the next frame of the mark's `rest`, or pops
// the mark if there is none. The return has popped the mark's first word, which is needed again.
// That word is still intact, because it lies in the red zone, where no signal handler writes.
next_function segue_mark
        returns_at DWARF_SP, (MARK_BYTES - POPPED)
#if CALL_AND_RET
call_above_mark:
        call    rdx                             // so that the return is predicted
segue_underflow:
#else
return_point underflow
#endif
        returns_at DWARF_MARK, MARK_BYTES
        mov     rsi, [r13 + MARK_REST]
        test    rsi, rsi
        jz      1f
        restore
1:
#if TRACED
        mov     rsp, r13
        probe   PROBE_RETURNING
#endif
        cmp     qword ptr [r13 + MARK_TAG], BUNDLE_TAG
        je      2f
        lea     rsp, [r13 + MARK_BYTES]
        returns_at DWARF_SP, 0
        mov     r13, [r13 + MARK_PREVIOUS]
        probe   PROBE_RETURN
        return
// A bundle pops only its newest mark. With one left, it becomes that mark.
        returns_at DWARF_MARK, MARK_BYTES
2:      mov     rsi, [r13 + MARK_PAYLOAD]
        mov     rdx, [rsi + NODE_FRAMES]
        mov     [r13 + MARK_REST], rdx
        mov     rsi, [rsi + NODE_NEXT]
        lea     edx, [rsi - PROCEDURE_TAG]
        test    dl, TAG_MASK
        jnz     3f
        mov     rdx, [rsi + SLICE_TAG]
        mov     [r13 + MARK_TAG], rdx
        mov     rsi, [rsi + SLICE_PAYLOAD]
3:      mov     [r13 + MARK_PAYLOAD], rsi
        mov     qword ptr [r13 + MARK_CACHE], EMPTY_LIST
        probe   PROBE_RETURN
        jmp     segue_underflow

next_function restore_slowly
        returns_at DWARF_MARK, 0
        mov     [r13 + MARK_REST], rsi
        mov     rsp, r13
        ask     SERVICE_RESTORE_FRAMES

// Where the oldest frame of a segment returns to.
segment_base
return_point segment_underflow
        mov     rsp, r13
        returns_at DWARF_SP, 0
        .cfi_offset DWARF_RETURN, -POPPED
        .cfi_restore DWARF_SP
        ask     SERVICE_LEAVE_SEGMENT

// ---- Capturing

// Copies the frames above the top mark to the nursery, links them to its `rest`, and leaves the
// whole chain in r8. If the frames are too large or span segments, or the nursery is full, jumps to
// `slow`, where Rust first moves them into `rest`.
.macro capture slow
        mov     rcx, r13
        sub     rcx, rsp
        cmp     rcx, HEAP_SLACK
        ja      \slow
        cmp     r15, [r14 + CONTEXT_HEAP_LIMIT]
        ja      \slow
        cmp     qword ptr [r13 + MARK_TAG], SEGMENT_TAG
        je      \slow
        inc     qword ptr [r14 + CONTEXT_CAPTURE_CLOCK]
        mov     r8, [r13 + MARK_REST]
        test    ecx, ecx
        jz      8f
        add     [r14 + CONTEXT_BYTES_CAPTURED], rcx
        not     r8
        mov     [r15 + rcx], r8
        lea     r8, [r15 + FRAMES_TAG]
        lea     r9, [r15 + rcx + 8]
7:      mov     rdx, [rsp + rcx - 8]
        mov     [r15 + rcx - 8], rdx
        sub     ecx, 8
        jnz     7b
        mov     r15, r9
8:      probe   PROBE_CAPTURE
.endm

// Makes a procedure in rdi that holds the top mark's tag and payload, and the frames in r8.
.macro make_slice code, header, words
        lea     rdi, [r15 + PROCEDURE_TAG]
        mov     qword ptr [r15], \header
        add     r15, \words * 8
        lea     rdx, [rip + \code]
        mov     [rdi + PROCEDURE_CODE], rdx
        mov     rdx, [r13 + MARK_TAG]
        mov     [rdi + SLICE_TAG], rdx
        mov     rdx, [r13 + MARK_PAYLOAD]
        mov     [rdi + SLICE_PAYLOAD], rdx
        mov     [rdi + SLICE_FRAMES], r8
.endm

// (%suspend procedure x): makes a slice of the top mark and all above it, cuts them, and calls
// (procedure slice x).
//
//      | older frame |                  | older frame | <- rsp
//      | mark        | <- r13           slice -> [f1][f2][link] -> the mark's old rest
//      | f2          |
//      | f1          | <- rsp
routine suspend
        capture 1f
        mov     rbx, rdi
        make_slice segue_extend, SLICE_HEADER, SLICE_WORDS
        mov     rdx, r13
        mov     r13, [rdx + MARK_PREVIOUS]
        lea     rsp, [rdx + MARK_BYTES]
        mov     eax, 2
        probe   PROBE_CUT
        jmp     [rbx + PROCEDURE_CODE]
1:      ask     SERVICE_FREEZE, segue_suspend

// (%freeze procedure x): moves the frames above the top mark into its `rest`, so that none is
// copied out twice, and calls (procedure frames x).
//
//      | mark | <- r13                  | mark | <- rsp, r13      rest -> [f1][f2][link] -> ...
//      | f2   |
//      | f1   | <- rsp
routine freeze
        capture 1f
        mov     [r13 + MARK_REST], r8
        mov     rsp, r13
        mov     rbx, rdi
        mov     rdi, r8
        mov     eax, 2
        probe   PROBE_CUT
        jmp     [rbx + PROCEDURE_CODE]
1:      ask     SERVICE_FREEZE, segue_freeze

// (%snapshot procedure detour): as `%freeze`, but calls (procedure jump).
routine snapshot
        capture 1f
        mov     [r13 + MARK_REST], r8
        mov     rsp, r13
        mov     rbx, rdi
        make_slice segue_jump, JUMP_HEADER, JUMP_WORDS
        mov     [rdi + JUMP_DETOUR], rsi
        mov     eax, 1
        probe   PROBE_CUT
        jmp     [rbx + PROCEDURE_CODE]
1:      ask     SERVICE_FREEZE, segue_snapshot

// The code of a jump, in rbx. A trace always takes the detour, which shows each step. So does
// a pending interrupt or pause, since a loop of jumps may have no other poll.
routine jump
        cmp     eax, 1
        jne     2f
#if !TRACED
        cmp     dword ptr [r14 + CONTEXT_INTERRUPT], 0
        jne     1f
        mov     rdx, [rbx + SLICE_PAYLOAD]
        cmp     rdx, [r13 + MARK_PAYLOAD]
        jne     1f
        mov     rdx, [rbx + SLICE_TAG]
        cmp     rdx, [r13 + MARK_TAG]
        jne     1f
        mov     rsi, [rbx + SLICE_FRAMES]
        test    rsi, rsi
        jz      3f
        returns_at DWARF_MARK, 0
        restore
3:      mov     [r13 + MARK_REST], rsi
        jmp     segue_underflow
        returns_at DWARF_SP, 0
#endif
1:      mov     rsi, rdi
        mov     rdi, rbx
        tail_call [rbx+JUMP_DETOUR], 2
2:      ask     SERVICE_PACK_VALUES, 1b

// ---- Cutting

.macro unless_in_segment mark, slow
        mov     rdx, \mark
        sub     rdx, [r14 + CONTEXT_SEGMENT_START]
        cmp     rdx, [r14 + CONTEXT_SEGMENT_BYTES]
        jae     \slow
.endm

// (%cut mark procedure x): drops the mark and all above it, and calls (procedure x).
routine cut
        probe   PROBE_CUTTING
2:      unless_in_segment rdi, 1f
        mov     r13, [rdi + MARK_PREVIOUS]
        lea     rsp, [rdi + MARK_BYTES]
        mov     rdi, rcx
        probe   PROBE_CUT
        tail_call rsi, 1
1:      ask     SERVICE_FIND_SEGMENT, 2b

// (%escape mark packed): drops the mark and all above it, and returns the values.
routine escape
        probe   PROBE_CUTTING
2:      unless_in_segment rdi, 1f
        mov     r13, [rdi + MARK_PREVIOUS]
        lea     rsp, [rdi + MARK_BYTES]
        mov     rdi, rsi
        probe   PROBE_CUT
        if_object 4f
3:      return
4:      unless_tuple 3b
        jmp     segue_return_values
1:      ask     SERVICE_FIND_SEGMENT, 2b

// (%return-into mark frames packed): puts the frames in place of all that is above the mark, and
// returns the values into them.
routine return_into
        probe   PROBE_CUTTING
2:      unless_in_segment rdi, 1f
        mov     r13, rdi
        mov     [r13 + MARK_REST], rsi
        mov     rdi, rcx
#if TRACED
        mov     rsp, r13
        probe   PROBE_CUT
#endif
        if_object 4f
        jmp     segue_underflow
4:      unless_tuple segue_underflow
        mov     rsp, r13
        jmp     segue_return_values
1:      ask     SERVICE_FIND_SEGMENT, 2b

// (%replace mark tag payload frames procedure x): drops all that is above the mark, gives the mark
// these contents, and calls (procedure x).
routine replace
        probe   PROBE_REPLACING
2:      unless_in_segment rdi, 1f
        mov     r13, rdi
        mov     rsp, rdi
        mov     [r13 + MARK_TAG], rsi
        mov     [r13 + MARK_PAYLOAD], rcx
        mov     [r13 + MARK_REST], r8
        mov     qword ptr [r13 + MARK_CACHE], EMPTY_LIST
        mov     rdi, r10
        probe   PROBE_CUT
        tail_call r9, 1
1:      ask     SERVICE_FIND_SEGMENT, 2b

        .att_syntax
#include "routines.S"

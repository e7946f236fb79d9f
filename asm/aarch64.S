// The trampolines for aarch64. They are those of `x86_64.S`, which describes and pictures each.
//
// All but `enter`, `remember` and the two underflows are entered as a procedure is:
//
//   x0-x5  arguments       x19  context                sp -> return address
//   x17    their count     x20  allocation pointer
//   x6     closure         x21  top mark               the result goes in x0
//
// x7-x16 and x30 are free. There is no red zone, so `sp` moves down before anything is stored.
// Frames and marks are multiples of 16 bytes, and are copied by pairs of words.

#include "layout.h"

        .text

#define DWARF_SP        31
#define DWARF_RETURN    30
#define DWARF_CONTEXT   19
#define DWARF_MARK      21
#define POPPED          0
#define REMEMBER_COUNT  FIELD(REMEMBERED_END)
#include "unwind.S"

// What `enter` has stored.
.macro host_frame
        .cfi_def_cfa sp, 48
        .cfi_offset x29, -48
        .cfi_offset x30, -40
        .cfi_offset x19, -32
        .cfi_offset x20, -24
        .cfi_offset x21, -16
.endm

// Asks Rust for a service, after which it may go on at `again`.
.macro ask number, again
    .ifnb \again
        adr     x16, \again
    .endif
        mov     w7, #\number
        b       service
.endm

.macro probe event
#if TRACED
        mov     x15, #\event
        str     x15, [x19, #CONTEXT_PROBE]
        ask     SERVICE_PROBE, .Lprobed\@
.Lprobed\@:
#endif
.endm

.macro return
        ldr     x30, [sp]
#if CALL_AND_RET
        ret
#else
        br      x30
#endif
.endm

.macro tail_call procedure, count
        mov     x6, \procedure
        mov     x17, #\count
        ldur    x30, [x6, #PROCEDURE_CODE]
        br      x30
.endm

.macro count field, amount
        ldr     x15, [x19, #\field]
        add     x15, x15, \amount
        str     x15, [x19, #\field]
.endm

.macro unless_stack_room slow
        ldr     x15, [x19, #CONTEXT_STACK_LIMIT]
        cmp     sp, x15
        b.lo    \slow
.endm

// ---- Between Rust and compiled code

.macro save_registers
        ldr     x15, [x19, #CONTEXT_ARGUMENTS]
        stp     x0, x1, [x15]
        stp     x2, x3, [x15, #16]
        stp     x4, x5, [x15, #32]
        str     x17, [x19, #CONTEXT_ARGUMENT_COUNT]
        str     x6, [x19, #CONTEXT_PROCEDURE]
        mov     x15, sp
        str     x15, [x19, #CONTEXT_STACK_POINTER]
        str     x20, [x19, #CONTEXT_HEAP_TOP]
        str     x21, [x19, #CONTEXT_MARK]
.endm

// void segue_enter(Context *, void *code)
        .p2align 5
function segue_enter
        .cfi_same_value x30
        stp     x29, x30, [sp, #-48]!
        .cfi_def_cfa_offset 48
        mov     x29, sp
        stp     x19, x20, [sp, #16]
        str     x21, [sp, #32]
        host_frame
        mov     x19, x0
        str     x29, [x19, #CONTEXT_HOST_STACK]
        mov     x0, x1
        b       resume

routine leave
        host_frame
        ldr     x15, [x19, #CONTEXT_HOST_STACK]
        mov     sp, x15
        ldr     x21, [sp, #32]
        ldp     x19, x20, [sp, #16]
        ldp     x29, x30, [sp], #48
        .cfi_def_cfa_offset 0
    .irp register, x19, x20, x21, x29, x30
        .cfi_same_value \register
    .endr
        ret

// The closure holds the primitive's number.
routine primitive
        ldur    w7, [x6, #PROCEDURE_CAPTURES]
        lsr     w7, w7, #TAG_BITS
        add     w7, w7, #SERVICE_PRIMITIVE

// In: w7 = the service, x16 = an address for it.
next_function segue_service
service:
        save_registers
        ldr     x15, [x19, #CONTEXT_HOST_STACK]
        mov     sp, x15
        on_host_stack
        ldr     x0, [x19, #CONTEXT_RUNTIME]
        mov     w1, w7
        mov     x2, x16
        ldr     x16, [x19, #CONTEXT_ENTRIES]
        ldr     x16, [x16, x1, lsl #3]
        blr     x16
resume:
        mov     x16, x0
        ldr     x15, [x19, #CONTEXT_STACK_POINTER]
        mov     sp, x15
        off_host_stack
        ldr     x20, [x19, #CONTEXT_HEAP_TOP]
        ldr     x21, [x19, #CONTEXT_MARK]
        ldr     x15, [x19, #CONTEXT_ARGUMENTS]
        ldp     x0, x1, [x15]
        cbnz    x16, 1f
        return
1:      ldp     x2, x3, [x15, #16]
        ldp     x4, x5, [x15, #32]
        ldr     x17, [x19, #CONTEXT_ARGUMENT_COUNT]
        ldr     x6, [x19, #CONTEXT_PROCEDURE]
        br      x16

routine call_host
        ask     SERVICE_CALL_HOST

routine return_to_host
        tst     x0, #TAG_MASK
        b.eq    1f
        ask     SERVICE_RETURN_TO_HOST
1:      save_registers
        b       segue_leave

routine apply
        ask     SERVICE_APPLY

routine apply_values
        ask     SERVICE_APPLY_VALUES

routine misapplied
        ask     SERVICE_MISAPPLIED

// In: x16 = where to go on.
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
        ldur    x6, [x6, #WRAPPER_PROCEDURE]
        ldur    x30, [x6, #PROCEDURE_CODE]
        br      x30

// The allocated registers that `service` does not keep, and the way back.
.macro each_spared_pair instruction
        \instruction x7, x8, [sp, #0]
        \instruction x9, x10, [sp, #16]
        \instruction x11, x12, [sp, #32]
        \instruction x13, x14, [sp, #48]
        \instruction x15, x30, [sp, #64]
        \instruction d0, d1, [sp, #80]
        \instruction d2, d3, [sp, #96]
        \instruction d4, d5, [sp, #112]
        \instruction d6, d7, [sp, #128]
        \instruction d16, d17, [sp, #144]
        \instruction d18, d19, [sp, #160]
        \instruction d20, d21, [sp, #176]
        \instruction d22, d23, [sp, #192]
.endm

// Gives in x17 where the table of recent addresses has, or would have, x16.
.macro recent_entry
        ldr     x17, [x19, #CONTEXT_REMEMBERED_END]
        add     x17, x17, w16, uxtb
.endm

// Reached by `blr`: a nursery address has just been stored at x16. Changes only x16 and x17.
routine remember
        .cfi_same_value x30
        ldr     x17, [x19, #CONTEXT_NURSERY]
        sub     x17, x16, x17
        tst     x17, #-NURSERY_SPAN
        b.eq    1f
        recent_entry
        ldr     x17, [x17]
        cmp     x16, x17
        b.eq    1f
        recent_entry
        str     x16, [x17]
        ldr     x17, [x19, #CONTEXT_REMEMBERED_TOP]
        str     x16, [x17], #8
        str     x17, [x19, #CONTEXT_REMEMBERED_TOP]
        ldr     x16, [x19, #CONTEXT_REMEMBERED_END]
        cmp     x16, x17
        b.eq    2f
1:      ret
2:      sub     sp, sp, #208
        .cfi_def_cfa_offset 208
        each_spared_pair stp
        .cfi_rel_offset x30, 72
        ask     SERVICE_FLUSH_REMEMBERED, 3f
3:      each_spared_pair ldp
        add     sp, sp, #208
        .cfi_def_cfa_offset 0
        .cfi_same_value x30
        ret

// ---- Several values, or none

.macro if_takes_several address, target
        ldurb   w15, [\address, #-FIRST_MASK_BEFORE - DESCRIPTOR_GAP]
        tst     w15, #TAKES_SEVERAL
        b.ne    \target
.endm

// Two tests: whether x0 has the tag that tuples share with other objects, and then whether such an
// object is a tuple.
.macro if_object target
        sub     x15, x0, #OBJECT_TAG
        tst     x15, #TAG_MASK
        b.eq    \target
.endm

.macro unless_tuple target
        ldurb   w15, [x0, #-OBJECT_TAG]
        cmp     w15, #TUPLE_KIND
        b.ne    \target
.endm

routine values
        cmp     x17, #1
        b.ne    1f
        return
1:      ask     SERVICE_PACK_VALUES, segue_return_values

// In: x0 = a tuple.
routine return_values
        cmp     sp, x21
        b.eq    1f
        ldr     x30, [sp]
        if_takes_several x30, 2f
1:      ask     SERVICE_RETURN_VALUES
2:      return

// ---- Pushing marks

.macro push_mark tag, payload, rest
        adr     x15, segue_underflow
        stp     x15, \rest, [sp, #-MARK_BYTES]!
        stp     \tag, \payload, [sp, #MARK_TAG]
        mov     x15, #EMPTY_LIST
        stp     x21, x15, [sp, #MARK_PREVIOUS]
        mov     x21, sp
.endm

// Falls through, with the top mark's tag in x15, only if the call is in tail position of that mark.
.macro unless_at_empty_mark otherwise
        cmp     sp, x21
        b.ne    \otherwise
        ldr     x15, [x21, #MARK_REST]
        cbnz    x15, \otherwise
        ldr     x15, [x21, #MARK_TAG]
.endm

// (%call-merged tag payload frames thunk)
routine call_merged
        unless_at_empty_mark segue_call_marked
        cmp     x15, #SEGMENT_TAG
        b.eq    segue_call_marked
        cmp     x0, #NO_TAG
        b.eq    1f
        cmp     x15, x0
        b.ne    segue_call_marked
        str     x1, [x21, #MARK_PAYLOAD]
        mov     x15, #EMPTY_LIST
        str     x15, [x21, #MARK_CACHE]
1:      str     x2, [x21, #MARK_REST]
        probe   PROBE_MARK
        tail_call x3, 0

// (%call-marked tag payload frames thunk)
routine call_marked
        unless_stack_room 1f
.Lpush_mark:                                    // a pending pause would fail the check again
        push_mark x0, x1, x2
#if CALL_AND_RET || TRACED
        mov     x6, x3
        mov     x17, #0
        ldur    x16, [x6, #PROCEDURE_CODE]
        b       segue_enter_mark
#else
        tail_call x3, 0
#endif
1:      ask     SERVICE_NEW_SEGMENT, .Lpush_mark

// ---- Copying frames back

// Gives the size of a captured frame in x8, its address in x7, and its return address in x30.
.macro size_of frame
        sub     x7, \frame, #FRAMES_TAG
        ldr     x30, [x7]
        ldur    w8, [x30, #-FRAME_SIZE_BEFORE - DESCRIPTOR_GAP]
.endm

// After the macro above: gives the next frame, through a link if one follows.
.macro older result, frame
        ldr     x9, [x7, x8]
        add     \result, \frame, x8
        cmp     x9, #0
        csinv   \result, \result, x9, ge
.endm

// After the macros above: copies the frame to the address in x12, and advances x12 to `end`.
.macro copy_frame end
8:      ldp     x10, x11, [x7], #16
        stp     x10, x11, [x12], #16
        cmp     x12, \end
        b.ne    8b
.endm

// Tells a trace where the frames at x1 lie, since copying them back moves x1 on.
.macro note_source
#if TRACED
        str     x1, [x19, #CONTEXT_RESTORED_FROM]
#endif
.endm

#if COPY_ALL
// Copies all the frames at x1 to just above the top mark, and returns x0 into the first.
.macro restore
        note_source
        mov     x12, x21
        mov     x13, x1
6:      size_of x13
        sub     x12, x12, x8
        older   x13, x13
        cbnz    x13, 6b
        ldr     x15, [x19, #CONTEXT_STACK_LIMIT]
        cmp     x12, x15
        b.lo    restore_slowly
        sub     x8, x21, x12
        count   CONTEXT_UNDERFLOWS, 1
        count   CONTEXT_BYTES_RESTORED, x8
        str     xzr, [x21, #MARK_REST]
        mov     sp, x12
7:      size_of x1
        older   x1, x1
        add     x13, x12, x8
        copy_frame x13
        cbnz    x1, 7b
        probe   PROBE_UNDERFLOW
        ldr     x30, [sp]
        br      x30
.endm
#else
// Starts to copy back the frame at x1, whose size is in x8.
.macro unlink
        count   CONTEXT_UNDERFLOWS, 1
        count   CONTEXT_BYTES_RESTORED, x8
        older   x10, x1
        str     x10, [x21, #MARK_REST]
        sub     x12, x21, x8
        mov     sp, x12
.endm

.macro return_into_copy
#if TRACED
        probe   PROBE_UNDERFLOW
        ldr     x30, [sp]
#endif
        br      x30
.endm

// Copies the frame at x1 to just above the top mark, where `sp` is, and returns x0 into it.
// Each common size has its own code, so that the processor predicts the stack pointer and need
// not wait for the three loads that lead to the size.
.macro restore
        note_source
        size_of x1
    .irp size, 16, 32, 48
        cmp     w8, #\size
        b.ne    6f
        mov     x8, #\size
        unlink
      .rept \size / 16
        ldp     x10, x11, [x7], #16
        stp     x10, x11, [x12], #16
      .endr
        return_into_copy
6:
    .endr
        cmp     w8, #SMALL_FRAME
        b.hi    restore_slowly
        unlink
        copy_frame x21
        return_into_copy
.endm
#endif

.macro if_bundle target
        ldur    x2, [x6, #SLICE_TAG]
        cmp     x2, #BUNDLE_TAG
        b.eq    \target
.endm

// The code of a slice, in x6.
routine extend
        cmp     x17, #1
        b.ne    1f
        ldur    x1, [x6, #SLICE_FRAMES]
        cbz     x1, 3f
        unless_stack_room 2f
.Lpush_slice:
        ldur    x2, [x6, #SLICE_TAG]
        ldur    x3, [x6, #SLICE_PAYLOAD]
        cmp     x3, #MERGEABLE
        b.eq    9f
4:      push_mark x2, x3, x1
        returns_at DWARF_MARK, 0
5:      probe   PROBE_EXTEND
        restore
        returns_at DWARF_SP, 0
1:      ask     SERVICE_PACK_VALUES, .Lextend_with_tuple
2:      ask     SERVICE_NEW_SEGMENT, .Lpush_slice
3:      if_bundle .Lextend_bundle
        probe   PROBE_EXTEND
        return
9:      unless_at_empty_mark 4b
        cmp     x15, x2
        b.ne    4b
#if TRACED
        str     x1, [x21, #MARK_REST]
#endif
        b       5b
.Lextend_with_tuple:
        ldur    x1, [x6, #SLICE_FRAMES]
        cbnz    x1, 1f
        if_bundle .Lextend_bundle
        probe   PROBE_EXTEND
        b       segue_return_values
1:      ldur    x30, [x1, #-FRAMES_TAG]
        if_takes_several x30, segue_extend
.Lextend_bundle:                                // or a slice whose frame will refuse the values
        unless_stack_room 2f
.Lpush_bundle:
        ldur    x1, [x6, #SLICE_FRAMES]
        ldur    x2, [x6, #SLICE_TAG]
        ldur    x3, [x6, #SLICE_PAYLOAD]
        push_mark x2, x3, x1
        probe   PROBE_EXTEND
        if_object 4f
3:      return
4:      unless_tuple 3b
        b       segue_return_values
2:      ask     SERVICE_NEW_SEGMENT, .Lpush_bundle

// In: x16 = the code to run above a mark that has just been pushed.
routine enter_mark
#if TRACED
        mov     x15, #PROBE_MARK
        str     x15, [x19, #CONTEXT_PROBE]
        ask     SERVICE_PROBE
#elif CALL_AND_RET
        b       call_above_mark
#else
        br      x16
#endif

next_function segue_mark
        returns_at DWARF_SP, MARK_BYTES
#if CALL_AND_RET
call_above_mark:
        blr     x16
segue_underflow:
#else
return_point underflow
#endif
        returns_at DWARF_MARK, MARK_BYTES
        ldr     x1, [x21, #MARK_REST]
        cbz     x1, 1f
        restore
        returns_at DWARF_SP, MARK_BYTES
1:      probe   PROBE_RETURNING
        ldp     x15, x1, [sp, #MARK_TAG]
        cmp     x15, #BUNDLE_TAG
        b.eq    2f
        ldr     x21, [sp, #MARK_PREVIOUS]
        add     sp, sp, #MARK_BYTES
        returns_at DWARF_SP, 0
        probe   PROBE_RETURN
        return
        returns_at DWARF_MARK, MARK_BYTES
2:      ldur    x2, [x1, #NODE_FRAMES]
        ldur    x1, [x1, #NODE_NEXT]
        sub     x3, x1, #PROCEDURE_TAG
        tst     x3, #TAG_MASK
        b.ne    3f
        ldur    x15, [x1, #SLICE_TAG]
        ldur    x1, [x1, #SLICE_PAYLOAD]
3:      str     x2, [x21, #MARK_REST]
        stp     x15, x1, [x21, #MARK_TAG]
        mov     x15, #EMPTY_LIST
        str     x15, [x21, #MARK_CACHE]
        probe   PROBE_RETURN
        b       segue_underflow

next_function restore_slowly
        str     x1, [x21, #MARK_REST]
        ask     SERVICE_RESTORE_FRAMES

segment_base
return_point segment_underflow
        ask     SERVICE_LEAVE_SEGMENT

// ---- Capturing

// Copies the frames above the top mark to the nursery, and leaves the whole chain in x8.
.macro capture slow
        mov     x7, sp
        sub     x9, x21, x7
        cmp     x9, #HEAP_SLACK
        b.hi    \slow
        ldr     x15, [x19, #CONTEXT_HEAP_LIMIT]
        cmp     x20, x15
        b.hi    \slow
        ldr     x15, [x21, #MARK_TAG]
        cmp     x15, #SEGMENT_TAG
        b.eq    \slow
        count   CONTEXT_CAPTURE_CLOCK, 1
        ldr     x8, [x21, #MARK_REST]
        cbz     x9, 8f
        count   CONTEXT_BYTES_CAPTURED, x9
        mvn     x9, x8
        add     x8, x20, #FRAMES_TAG
7:      ldp     x10, x11, [x7], #16
        stp     x10, x11, [x20], #16
        cmp     x7, x21
        b.ne    7b
        str     x9, [x20], #8
8:
#if TRACED
        mov     x3, x8
        probe   PROBE_CAPTURE
        mov     x8, x3
#endif
.endm

// Makes a procedure in x0 that holds the top mark's tag and payload, and the frames in x8.
.macro make_slice code, header, words
        add     x0, x20, #PROCEDURE_TAG
        mov     x15, #\header
        str     x15, [x20], #\words * 8
        adr     x15, \code
        stur    x15, [x0, #PROCEDURE_CODE]
        ldp     x10, x11, [x21, #MARK_TAG]
        stur    x10, [x0, #SLICE_TAG]
        stur    x11, [x0, #SLICE_PAYLOAD]
        stur    x8, [x0, #SLICE_FRAMES]
.endm

// (%suspend procedure x)
routine suspend
        capture 1f
        mov     x2, x0
        make_slice segue_extend, SLICE_HEADER, SLICE_WORDS
        add     x15, x21, #MARK_BYTES
        ldr     x21, [x21, #MARK_PREVIOUS]
        mov     sp, x15
        probe   PROBE_CUT
        tail_call x2, 2
1:      ask     SERVICE_FREEZE, segue_suspend

// (%freeze procedure x)
routine freeze
        capture 1f
        str     x8, [x21, #MARK_REST]
        mov     sp, x21
        mov     x2, x0
        mov     x0, x8
        probe   PROBE_CUT
        tail_call x2, 2
1:      ask     SERVICE_FREEZE, segue_freeze

// (%snapshot procedure detour)
routine snapshot
        capture 1f
        str     x8, [x21, #MARK_REST]
        mov     sp, x21
        mov     x2, x0
        make_slice segue_jump, JUMP_HEADER, JUMP_WORDS
        stur    x1, [x0, #JUMP_DETOUR]
        probe   PROBE_CUT
        tail_call x2, 1
1:      ask     SERVICE_FREEZE, segue_snapshot

// The code of a jump, in x6.
routine jump
        cmp     x17, #1
        b.ne    2f
#if !TRACED
        ldr     x10, [x19, #CONTEXT_INTERRUPT]
        cbnz    w10, 1f
        ldp     x10, x11, [x21, #MARK_TAG]
        ldur    x2, [x6, #SLICE_TAG]
        ldur    x3, [x6, #SLICE_PAYLOAD]
        cmp     x2, x10
        ccmp    x3, x11, #0, eq
        b.ne    1f
        ldur    x1, [x6, #SLICE_FRAMES]
        mov     sp, x21
        cbz     x1, 3f
        returns_at DWARF_MARK, 0
        restore
3:      str     xzr, [x21, #MARK_REST]
        b       segue_underflow
        returns_at DWARF_SP, 0
#endif
1:      mov     x1, x0
        mov     x0, x6
        ldur    x2, [x6, #JUMP_DETOUR]
        tail_call x2, 2
2:      ask     SERVICE_PACK_VALUES, 1b

// ---- Cutting

.macro unless_in_segment mark, slow
        ldr     x15, [x19, #CONTEXT_SEGMENT_START]
        ldr     x14, [x19, #CONTEXT_SEGMENT_BYTES]
        sub     x15, \mark, x15
        cmp     x15, x14
        b.hs    \slow
.endm

// (%cut mark procedure x)
routine cut
        probe   PROBE_CUTTING
2:      unless_in_segment x0, 1f
        ldr     x21, [x0, #MARK_PREVIOUS]
        add     sp, x0, #MARK_BYTES
        mov     x0, x2
        probe   PROBE_CUT
        tail_call x1, 1
1:      ask     SERVICE_FIND_SEGMENT, 2b

// (%escape mark packed)
routine escape
        probe   PROBE_CUTTING
2:      unless_in_segment x0, 1f
        ldr     x21, [x0, #MARK_PREVIOUS]
        add     sp, x0, #MARK_BYTES
        mov     x0, x1
        probe   PROBE_CUT
        if_object 4f
3:      return
4:      unless_tuple 3b
        b       segue_return_values
1:      ask     SERVICE_FIND_SEGMENT, 2b

// (%return-into mark frames packed)
routine return_into
        probe   PROBE_CUTTING
2:      unless_in_segment x0, 1f
        mov     x21, x0
        mov     sp, x0
        str     x1, [x21, #MARK_REST]
        mov     x0, x2
        probe   PROBE_CUT
        if_object 4f
        b       segue_underflow
4:      unless_tuple segue_underflow
        b       segue_return_values
1:      ask     SERVICE_FIND_SEGMENT, 2b

// (%replace mark tag payload frames procedure x)
routine replace
        probe   PROBE_REPLACING
2:      unless_in_segment x0, 1f
        mov     x21, x0
        mov     sp, x0
        stp     x1, x2, [x21, #MARK_TAG]
        str     x3, [x21, #MARK_REST]
        mov     x15, #EMPTY_LIST
        str     x15, [x21, #MARK_CACHE]
        mov     x0, x5
        probe   PROBE_CUT
        tail_call x4, 1
1:      ask     SERVICE_FIND_SEGMENT, 2b

#include "routines.S"

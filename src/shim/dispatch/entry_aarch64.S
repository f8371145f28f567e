/* The entry points of route.h. The stub leaves the hook in x16. */
#include "shim/dispatch/route.h"
#include "shim/runtime/assembly.h"

/* The frame holds x29 and x30, then x0-x9 at INTEGERS, then q0-q7 at VECTORS. */
#define INTEGERS 16
#define VECTORS 96
#define FRAME 224

begin hook_gates
    .irp argument, w0, w1, w2, w3, w4, w5
    LANDING_PAD
    ldr w9, [x16, HOOK_COUNT]
    cmp \argument, w9
    b.hs enter_keeping_integers
    jump_through HOOK_REAL
    .balign GATE_SIZE
    .endr
end hook_gates

begin enter_plainly
    LANDING_PAD
    dmb ishld /* Having read the hook's target, also see the fields written before it. */
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    mov x6, x16
    add x7, sp, 8
    bl intercept_plain
    ldp x29, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    ret
end enter_plainly

begin enter_selecting
    LANDING_PAD
    dmb ishld
    cmp w0, 63
    b.hi 1f
    ldr x9, [x16, HOOK_CELL]
    mrs x10, tpidr_el0
    add x9, x10, x9
    ldur x9, [x9, CELL_TO_QUICK]
    lsr x9, x9, x0
    tbz x9, 0, 1f
    jump_through HOOK_REAL
1:  mov x1, x16
    b intercept_switch
end enter_selecting

begin enter_with_hook
    mov x16, x1
    b enter_keeping_integers
end enter_with_hook

.macro move_vectors instruction
    \instruction q0, q1, [sp, VECTORS]
    \instruction q2, q3, [sp, VECTORS + 32]
    \instruction q4, q5, [sp, VECTORS + 64]
    \instruction q6, q7, [sp, VECTORS + 96]
.endm

.macro move_integers instruction
    \instruction x0, x1, [sp, INTEGERS]
    \instruction x2, x3, [sp, INTEGERS + 16]
    \instruction x4, x5, [sp, INTEGERS + 32]
    \instruction x6, x7, [sp, INTEGERS + 48]
    \instruction x8, x9, [sp, INTEGERS + 64]
.endm

.macro entry name, vectors
begin \name
    LANDING_PAD
    stp x29, x30, [sp, -FRAME]!
    .cfi_def_cfa_offset FRAME
    .cfi_offset x29, -FRAME
    .cfi_offset x30, 8 - FRAME
    mov x29, sp
    move_integers stp
    .if \vectors
    move_vectors stp
    .endif
    mov x0, x16
    add x1, sp, INTEGERS
    add x2, sp, FRAME
    add x3, sp, 8
    bl call_enter
    mov x17, x0
    .if \vectors
    move_vectors ldp
    .endif
    move_integers ldp
    ldp x29, x30, [sp], FRAME
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    cbnz x17, 1f
    ret
1:  br x17
end \name
.endm

entry enter_keeping_integers, 0
entry enter_keeping_all, 1

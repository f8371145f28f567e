/* The stubs of hook.h. Each passes its hook in x16, which a call through a PLT clobbers anyway. */
#include "shim/runtime/assembly.h"

begin hook_stubs
    .set offset, 0
    .rept HOOK_LIMIT
    LANDING_PAD
    adrp x16, hooks + offset
    add x16, x16, :lo12:hooks + offset
    b check
    .balign STUB_SIZE
    .set offset, offset + HOOK_SIZE
    .endr
check:
    ldr x9, [x16, HOOK_CELL]
    mrs x17, tpidr_el0
    ldr w9, [x17, x9]
    adrp x10, hook_epoch
    ldr w10, [x10, :lo12:hook_epoch]
    cmp w9, w10
    b.ne 1f
    jump_through HOOK_TARGET
1:  jump_through HOOK_MISS
end hook_stubs

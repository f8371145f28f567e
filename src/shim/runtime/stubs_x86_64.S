/* The stubs of hook.h. Each passes its hook in r11, which a PLT call may clobber anyway. */
#include "shim/runtime/assembly.h"

begin hook_stubs
    .set offset, 0
    .rept HOOK_LIMIT
    lea hooks + offset(%rip), %r11
    mov HOOK_CELL(%r11), %r10
    mov %fs:(%r10), %r10d
    cmp hook_epoch(%rip), %r10d
    jne miss
    jmp *HOOK_TARGET(%r11)
    .balign STUB_SIZE, 0xcc
    .set offset, offset + HOOK_SIZE
    .endr
miss:
    jmp *HOOK_MISS(%r11)
end hook_stubs

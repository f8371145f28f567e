/* What every assembly file of the shim begins with. */
#include "shim/runtime/hook.h"

// clang-format off
.macro begin name
    .globl \name
    .hidden \name
    .type \name, %function
    .balign 32
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

#ifdef __aarch64__
/* `bti c`, which older assemblers lack. */
#define LANDING_PAD hint 34

.macro jump_through field
    ldr x17, [x16, \field]
    br x17
.endm
#endif

/*
 * Calls and returns pair up, and on aarch64 every indirect branch has a landing pad. So a process
 * may keep its shadow stack and its branch protection with the shim loaded.
 */
    .section .note.gnu.property, "a"
    .balign 8
    .long 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
#ifdef __aarch64__
    .long 0xc0000000, 4, 1 | 4, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and GCS */
#else
    .long 0xc0000002, 4, 2, 0 /* GNU_PROPERTY_X86_FEATURE_1_AND: SHSTK */
#endif

    .section .note.GNU-stack, "", %progbits
    .section .text.stubs, "ax"

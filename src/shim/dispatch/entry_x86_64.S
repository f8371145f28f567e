/* The entry points of route.h. The stub leaves the hook in r11. */
#include "shim/dispatch/route.h"
#include "shim/runtime/assembly.h"

/* xsave masks. SSE, AVX and the upper halves of zmm0-15 are all that can hold an argument. */
#define VECTOR_STATE 0x46
#define UPPER_HALVES 0x44
#define VECTOR_AREA 1664
#define XSAVE_HEADER 512

begin hook_gates
    .irp argument, edi, esi, edx, ecx, r8d, r9d
    cmp HOOK_COUNT(%r11), %\argument
    jae enter_keeping_integers
    jmp *HOOK_REAL(%r11)
    .balign GATE_SIZE, 0xcc
    .endr
end hook_gates

/* The first push only aligns the stack. The other two are arguments 8 and 7. */
begin enter_plainly
    mov %rsp, %rax
    push %r11
    .cfi_def_cfa_offset 16
    push %rax
    .cfi_def_cfa_offset 24
    push %r11
    .cfi_def_cfa_offset 32
    call intercept_plain
    add $24, %rsp
    .cfi_def_cfa_offset 8
    ret
end enter_plainly

begin enter_selecting
    cmp $63, %edi
    ja 1f
    mov HOOK_CELL(%r11), %r10
    mov %fs:CELL_TO_QUICK(%r10), %r10
    bt %rdi, %r10
    jnc 1f
    jmp *HOOK_REAL(%r11)
1:  mov %r11, %rsi
    jmp intercept_switch
end enter_selecting

begin enter_with_hook
    mov %rsi, %r11
    jmp enter_keeping_integers
end enter_with_hook

/* The frame holds the six arguments from -64(%rbp), then rax, which varargs functions read. */
.macro open_frame
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp register, r11, rax, r9, r8, rcx, rdx, rsi, rdi
    push %\register
    .endr
.endm

/* Calls call_enter(), and leaves its result in r11. */
.macro run_call_enter
    mov %r11, %rdi
    lea -64(%rbp), %rsi
    lea 16(%rbp), %rdx
    lea 8(%rbp), %rcx
    call call_enter
    mov %rax, %r11
.endm

.macro close_frame
    test %r11, %r11
    jnz 1f
    mov -64(%rbp), %rax
    .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_restore_state
1:  lea -64(%rbp), %rsp
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    pop %\register
    .endr
    leave
    .cfi_def_cfa %rsp, 8
    jmp *%r11
.endm

begin enter_keeping_integers
    open_frame
    and $-16, %rsp
    run_call_enter
    close_frame
end enter_keeping_integers

.macro test_upper_halves
    mov $1, %ecx
    xgetbv
    test $UPPER_HALVES, %al
.endm

begin enter_keeping_all
    open_frame
    sub $VECTOR_AREA, %rsp
    and $-64, %rsp
    cmpl $XSAVE_PRESENT, hook_xsave(%rip)
    je .Lsave_wide
    jb .Lsave_narrow
    /* If the upper halves are zero, saving xmm0-7 is enough. That takes 9 ns, and xsave 85. */
    test_upper_halves
    jnz .Lsave_wide

.Lsave_narrow:
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps %xmm\n, 16 * \n(%rsp)
    .endr
    run_call_enter
    cmpl $XSAVE_TRACKED, hook_xsave(%rip)
    jne .Lrestore_narrow
    test_upper_halves
    jz .Lrestore_narrow
    vzeroupper
.Lrestore_narrow:
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps 16 * \n(%rsp), %xmm\n
    .endr
    jmp .Lleave

    /* xrstor faults unless the part of the header that xsave leaves alone is zero. */
.Lsave_wide:
    xor %edx, %edx
    .irp at, 0, 8, 16, 24, 32, 40, 48, 56
    mov %rdx, XSAVE_HEADER + \at(%rsp)
    .endr
    mov $VECTOR_STATE, %eax
    xsave (%rsp)
    run_call_enter
    mov $VECTOR_STATE, %eax
    xor %edx, %edx
    xrstor (%rsp)
.Lleave:
    close_frame
end enter_keeping_all

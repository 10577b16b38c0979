// See windows_trampolines.h.
#include "windows_trampolines.h"

// The members of struct arch_call.
#define REALS ARCH_OUTGOING_BYTES
#define RESULT (REALS + 32)
#define STACK_WORDS (REALS + 40)
#define HOOK (REALS + 48)
#define FRAME_BYTES (REALS + 56)
#define INTEGERS (FRAME_BYTES + 8)
#define STACK (INTEGERS + 32)

.macro each_argument action
    \action 0, %rcx, %xmm0
    \action 8, %rdx, %xmm1
    \action 16, %r8, %xmm2
    \action 24, %r9, %xmm3
.endm

.macro save offset, integer, real
    mov \integer, INTEGERS + \offset(%rsp)
    movq \real, REALS + \offset(%rsp)
.endm

.macro restore offset, integer, real
    mov INTEGERS + \offset(%rsp), \integer
    movq REALS + \offset(%rsp), \real
.endm

    .text
    .globl arch_stubs
    .p2align 4
arch_stubs:
    .set .Lindex, 0
    .rept ARCH_STUBS
        lea calls_hooks + .Lindex * ARCH_HOOK_BYTES(%rip), %rax
        .byte 0xe9 // jmp, in its long form
        .long arch_hooked_call - . - 4
        .fill 4, 1, 0xcc
        .set .Lindex, .Lindex + 1
    .endr

    .seh_proc arch_hooked_call
arch_hooked_call:
    sub $FRAME_BYTES, %rsp
    .seh_stackalloc FRAME_BYTES
    .seh_endprologue
    .seh_handler calls_unwind, @unwind
    mov %rax, HOOK(%rsp)
    each_argument save
    lea REALS(%rsp), %rcx
    call calls_enter
    each_argument restore
    mov STACK_WORDS(%rsp), %r10
    test %r10, %r10
    js 3f
    jz 2f
1:  mov STACK - 8(%rsp, %r10, 8), %r11
    mov %r11, 32 - 8(%rsp, %r10, 8)
    dec %r10
    jnz 1b
2:  call *%rax
    mov %rax, RESULT(%rsp)
    movq %xmm0, REALS(%rsp)
    lea REALS(%rsp), %rcx
    call calls_leave
    mov RESULT(%rsp), %rax
    movq REALS(%rsp), %xmm0
    add $FRAME_BYTES, %rsp
    ret
3:  add $FRAME_BYTES, %rsp
    rex.w jmp *%rax // the prefix tells unwinders that this ends an epilog
    .seh_endproc

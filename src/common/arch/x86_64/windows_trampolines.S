// See windows_trampolines.h.
#include "windows_trampolines.h"

// The members of struct arch_call.
#define REALS ARCH_OUTGOING_BYTES
#define RESULT (REALS + 32)
#define VECTORS (REALS + 48)
#define IS_PASSED_ON (REALS + 152)
#define HOOK (REALS + 160)
#define FRAME_BYTES (REALS + 168)
#define INTEGERS (FRAME_BYTES + 8)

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
.endm

.macro save_vectors numbers:vararg
    .irp number, \numbers
        movups %xmm\number, VECTORS + 16 * \number(%rsp)
    .endr
.endm

.macro restore_vectors numbers:vararg
    .irp number, \numbers
        movups VECTORS + 16 * \number(%rsp), %xmm\number
    .endr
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
    save_vectors 0, 1, 2, 3, 4, 5
    lea REALS(%rsp), %rcx
    call calls_enter
    each_argument restore
    restore_vectors 0, 1, 2, 3, 4, 5
    cmpq $0, IS_PASSED_ON(%rsp)
    js 3f
    call *%rax
    mov %rax, RESULT(%rsp)
    mov %rdx, RESULT + 8(%rsp)
    movq %xmm0, REALS(%rsp)
    save_vectors 0, 1, 2, 3
    lea REALS(%rsp), %rcx
    call calls_leave
    mov RESULT(%rsp), %rax
    mov RESULT + 8(%rsp), %rdx
    restore_vectors 0, 1, 2, 3
    add $FRAME_BYTES, %rsp
    ret
3:  add $FRAME_BYTES, %rsp
    rex.w jmp *%rax // the prefix tells unwinders that this ends an epilog
    .seh_endproc

// See trampolines.h. In a call through a stub only r10 changes, as it may in any call through the PLT.
// A compiler that can see a function knows which registers that leaves alone, so a probe changes none.
// It parks r10 below the stack pointer, where signals leave it alone.
#include "arch/functions.inc"
#include "arch/trampolines.h"

#define CALL_BYTES 136 // of struct arch_call, up to the return address
#define LANDING 128
#define KEPT_STATE 0x46 // for xsave: the xmm registers, and the upper parts of ymm and zmm
#define ALL_STATE 0xe6  // and what else AVX-512 has
#define PARKED -16

.macro each_register action
    .set .Lslot, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax, r11
        \action %\register
        .set .Lslot, .Lslot + 8
    .endr
.endm

.macro save register
    mov \register, .Lslot(%rsp)
.endm

.macro restore register
    mov .Lslot(%rsp), \register
.endm

.macro move_stack bytes
    lea \bytes(%rsp), %rsp
    .cfi_adjust_cfa_offset -(\bytes)
.endm

    .text
function arch_stubs
    .set .Lindex, 0
    .rept ARCH_BUILT_STUBS
        endbr64
        lea calls_hooks + .Lindex * ARCH_HOOK_BYTES(%rip), %r10
        .byte 0xe9 // jmp, in its long form
        .long .Lenter - . - 4
        .set .Lindex, .Lindex + 1
    .endr
.Lenter:
    move_stack -CALL_BYTES
    each_register save
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
        movq %xmm\number, 64 + 8 * \number(%rsp)
    .endr
    mov %rsp, %rdi
    mov %r10, %rsi
    call calls_enter
    mov %rax, %r10
.Lentered:
    each_register restore
    cmpq $0, LANDING(%rsp)
    move_stack CALL_BYTES
    je 1f
    .cfi_remember_state
    move_stack 8
    jmp *-16(%rsp)
    .cfi_restore_state
1:  jmp *%r10
end arch_stubs

// r10 is parked where the last vector goes, so it waits in rbx, which waits below the call.
function arch_probe_entrance
    move_stack -CALL_BYTES
    each_register save
    push %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbx, 0
    mov CALL_BYTES + 8 + PARKED(%rsp), %rbx
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
        movq %xmm\number, 72 + 8 * \number(%rsp)
    .endr
    lea 8(%rsp), %rdi
    move_stack -8
    mov %r10, %rsi
    call calls_enter
    mov %rax, %r10
    move_stack 8
    mov %rbx, CALL_BYTES + 8 + PARKED(%rsp)
    pop %rbx
    .cfi_adjust_cfa_offset -8
    .cfi_restore %rbx
    jmp .Lentered
end arch_probe_entrance

// Above its return address lie the hook, an address within the mark's function, and the red zone.
// The registers are saved in the order of their DWARF numbers.
#define MARK_BYTES (8 + 16 + 128)
#define MARK_REGISTERS rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15
function arch_mark_entrance
    .cfi_def_cfa_offset MARK_BYTES
    .cfi_offset %rip, 16 - MARK_BYTES
    pushfq
    .cfi_adjust_cfa_offset 8
    move_stack -128
    .set .Lslot, 0
    .irp register, MARK_REGISTERS
        save %\register
        .set .Lslot, .Lslot + 8
    .endr
    addq $136 + MARK_BYTES, 56(%rsp)
    mov %rsp, %rbx
    .cfi_rel_offset %rbx, 24
    .cfi_def_cfa_register %rbx
    and $-16, %rsp
    cld
    mov %rbx, %rdi
    mov 144(%rbx), %rsi
    call calls_mark
    mov %rbx, %rsp
    .cfi_def_cfa_register %rsp
    .set .Lslot, 0
    .irp register, MARK_REGISTERS
        .ifnc \register, rsp
            restore %\register
        .endif
        .set .Lslot, .Lslot + 8
    .endr
    .cfi_restore %rbx
    move_stack 128
    popfq
    .cfi_adjust_cfa_offset -8
    ret
end arch_mark_entrance

function arch_keep_all_vectors
    movb $ALL_STATE, kept_state(%rip)
    ret
end arch_keep_all_vectors

// DWARF: (rip & -32) + end + *(uint32_t *)((rip & -32) + end - 4), in 19 bytes. That is where the
// instruction leads that ends at that offset of the landing. Valgrind aborts on DW_OP_dup and
// DW_OP_deref_size, so the 32 bits are read as the upper half of a word.
#define LANDING_PLUS(offset) 0x80, 0, 0x09, 0xe0, 0x1a, 0x23, offset
#define REACH_OF(end) LANDING_PLUS(end), LANDING_PLUS((end) - 8), 0x06, 0x08, 32, 0x25, 0x22
#define SITE REACH_OF(15)
#define LEAVE REACH_OF(20)
#define IS_AT 0x10 // DW_CFA_expression
#define IS 0x16    // DW_CFA_val_expression

.macro landings count
    .rept \count
        call *%r10
        mov %r10, PARKED(%rsp)
        lea calls_sites + .Lindex * ARCH_SITE_BYTES(%rip), %r10
        .byte 0xe9
        .long .Lleave - . - 4
        .fill ARCH_LANDING_BYTES - 20, 1, 0xcc
        .set .Lindex, .Lindex + 1
    .endr
.endm

// A landing has no frame, and unwinders disagree on how to say so. libgcc knows a frame by the CFA
// of its callee, and aborts a throw if two frames have the same. libunwind before 1.8 takes the
// CFA for the stack pointer, whatever the rule for rsp says. So a landing claims a CFA that is too
// high by 1, and arch_relay for its caller. There rsp shows which kind of unwinder is at work.
    .set .Lindex, 0
    .balign ARCH_LANDING_BYTES
function arch_landings
    .cfi_def_cfa_offset 1
    .cfi_escape IS, 7, 2, 0x77, 2              // rsp = rsp + 2
    .cfi_escape IS, 10, 2, 0x77, 0             // r10 = rsp
    .cfi_escape IS_AT, 11, 19, SITE            // r11 = the real return address
    .cfi_escape IS, 16, 21, LEAVE, 0x38, 0x1c  // rip = 8 bytes before arch_leave
    landings ARCH_LANDINGS
end arch_landings

// Their caller is a landing, which catches nothing.
function arch_tail_landings
    .cfi_def_cfa_offset 0
    .cfi_escape IS_AT, 16, 19, SITE
    landings ARCH_TAIL_LANDINGS
end arch_tail_landings

// Never runs. Its CFA is the true stack pointer for an old libunwind, and 2 more for the others.
// LLVM's unwinder takes a frame with a personality and the handler's stack pointer for the handler.
// So the personality is here, where rsp is too high for all of them, and not on the landings.
function arch_relay
    .cfi_personality 0x1b, calls_personality
    // CFA = rsp + rsp - (r10 + 2)
    .cfi_escape 0x0f, 8, 0x77, 0, 0x77, 0, 0x22, 0x7a, 2, 0x1c
    .cfi_escape IS, 7, 2, 0x7a, 0  // rsp = r10
    .cfi_escape IS, 16, 2, 0x7b, 0 // rip = r11
    .fill 16, 1, 0xcc
end arch_relay

function arch_leave
.Lleave:
    .cfi_remember_state
    .cfi_def_cfa_offset 0
    .cfi_escape IS_AT, 16, 2, 0x7a, 0 // rip = *r10
    push (%r10)
    .cfi_restore_state
    move_stack -CALL_BYTES
    each_register save
    movq %xmm0, 64(%rsp)
    mov %rsp, %rdi
    mov %r10, %rsi
    call calls_leave
    each_register restore
    mov CALL_BYTES + 8 + PARKED(%rsp), %r10
    move_stack CALL_BYTES
    ret
end arch_leave

.macro open_frame
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
.endm

.macro close_frame
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
.endm

#define FXSAVE 0
#define XSAVE 1
#define XSAVEC 2 // skips the parts that are zero

.macro choose_vectors
    movzbl kept_state(%rip), %eax
    xor %edx, %edx
    cmpb $XSAVE, saving(%rip)
.endm

function arch_keeping_vectors
    open_frame
    and $-16, %rsp // a compiler may call a function that it can see with any alignment
    push %rdx
    push %rdx
    mov %rdx, %rcx
    .irp offset, 0, 8, 16, 24, 32, 40, 48, 56
        movq $0, 512 + \offset(%rcx) // xsave leaves most of its header as it is
    .endr
    choose_vectors
    jbe 3f
    xsavec (%rcx)
1:  mov %rdi, %rax
    mov %rsi, %rdi
    call *%rax
    mov (%rsp), %rcx
    choose_vectors
    jb 5f
    xrstor (%rcx)
    .cfi_remember_state
2:  close_frame
    .cfi_restore_state
3:  jb 4f
    xsave (%rcx)
    jmp 1b
4:  fxsave (%rcx)
    jmp 1b
5:  fxrstor (%rcx)
    jmp 2b
end arch_keeping_vectors

function arch_trampolines_start
    mov %rbx, %rdi
    .cfi_register %rbx, %rdi
    mov $1, %eax
    cpuid
    bt $27, %ecx // whether the system has enabled xsave
    jnc 1f
    mov $0xd, %eax
    mov $1, %ecx
    cpuid
    bt $1, %eax
    mov $XSAVE, %al
    adc $0, %al
    mov %al, saving(%rip)
1:  mov %rdi, %rbx
    .cfi_restore %rbx
    ret
end arch_trampolines_start

function arch_call_through
    open_frame
    sub $8, %rsp
    lea 1f(%rip), %rax
    push %rax
    push %r8
    jmp *%rcx
1:  close_frame
end arch_call_through

    .data
kept_state:
    .byte KEPT_STATE
    .local saving // FXSAVE, XSAVE or XSAVEC
    .comm saving, 1, 1
    .section .note.GNU-stack, "", @progbits

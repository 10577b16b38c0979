# Functions with the kinds of unwind information that GCC does not write, for unwind_steps.c.
    .text
    .globl unwind_shapes
    .seh_proc unwind_shapes
unwind_shapes:
    sub $40, %rsp
    .seh_stackalloc 40
    .seh_endprologue
    call saves_in_home_space
    call frame_in_r13
    call saves_far
    call leaves_through_register
    call chained
    xor %ecx, %ecx
    call version_2
    mov $1, %ecx
    call version_2
    add $40, %rsp
    ret
    .seh_endproc

leaf:
    nop
    ret

    .seh_proc saves_in_home_space
saves_in_home_space:
    mov %rbx, 8(%rsp)
    push %r14
    .seh_pushreg %r14
    sub $0x130, %rsp
    .seh_stackalloc 0x130
    .seh_savereg %rbx, 0x140
    movaps %xmm6, 0x20(%rsp)
    .seh_savexmm %xmm6, 0x20
    .seh_endprologue
    not %rbx
    not %r14
    call leaf
    mov 0x140(%rsp), %rbx
    add $0x130, %rsp
    pop %r14
    rep ret
    .seh_endproc

    .seh_proc frame_in_r13
frame_in_r13:
    push %r13
    .seh_pushreg %r13
    sub $0x60, %rsp
    .seh_stackalloc 0x60
    lea 0x30(%rsp), %r13
    .seh_setframe %r13, 0x30
    mov %rsi, 0x50(%rsp)
    .seh_savereg %rsi, 0x50
    .seh_endprologue
    not %rsi
    sub $0x100, %rsp
    call saves_in_home_space
    lea 1f(%rip), %rax
    jmp *%rax
1:  jmp 2f
2:  mov 0x20(%r13), %rsi
    lea 0x30(%r13), %rsp
    pop %r13
    jmp leaf
    .seh_endproc

    .seh_proc saves_far
saves_far:
    mov $0x80038, %eax
    call ___chkstk_ms
    sub %rax, %rsp
    .seh_stackalloc 0x80038
    mov %rdi, 0x80030(%rsp)
    .seh_savereg %rdi, 0x80030
    .seh_endprologue
    not %rdi
    call leaf
    mov 0x80030(%rsp), %rdi
    add $0x80038, %rsp
    ret $0
    .seh_endproc

    .seh_proc leaves_through_register
leaves_through_register:
    push %r15
    .seh_pushreg %r15
    .seh_endprologue
    lea leaf(%rip), %r15
    mov %r15, %rax
    pop %r15
    rex.W jmp *%rax
    .seh_endproc

# Saves a second register only in its middle part, whose entry is chained to the first.
chained:
    push %rbx
    sub $48, %rsp
    not %rbx
    jmp chained_middle
chained_middle:
    mov %r12, 32(%rsp)
    not %r12
    call leaf
    mov 32(%rsp), %r12
chained_tail:
    add $48, %rsp
    pop %rbx
    ret
chained_end:

# Its first epilog ends in a jump that only the list of epilogs tells from that of a `switch`.
version_2:
    push %rsi
    push %r12
    sub $40, %rsp
    not %rsi
    not %r12
    lea leaf(%rip), %rax
    test %ecx, %ecx
    jz 1f
    add $40, %rsp
version_2_epilog:
    pop %r12
    pop %rsi
    jmp *%rax
1:  add $40, %rsp
    pop %r12
    pop %rsi
    ret
version_2_end:

    .section .xdata
    .balign 4
chained_info:
    .byte 1, 5, 2, 0,  5, 0x52,  1, 0x30
chained_middle_info:
    .byte 0x21, 5, 2, 0,  5, 0xc4, 4, 0
    .rva chained, chained_middle, chained_info
chained_tail_info:
    .byte 0x21, 0, 0, 0
    .rva chained, chained_middle, chained_info
version_2_info:
    .byte 2, 7, 5, 0,  4, 0x16,  version_2_end - version_2_epilog, 0x06
    .byte 7, 0x42,  3, 0xc0,  1, 0x60,  0, 0

    .section .pdata
    .rva chained, chained_middle, chained_info
    .rva chained_middle, chained_tail, chained_middle_info
    .rva chained_tail, chained_end, chained_tail_info
    .rva version_2, version_2_end, version_2_info

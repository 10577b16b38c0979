// See trampolines.h. Only x9 to x15 and x17 change, as they may in any call. x16 stays, since it
// tells the loader which entry of the PLT to bind.
#include "arch/functions.inc"
#include "arch/trampolines.h"

// Of struct arch_call. Its last word lies just below the stack arguments.
#define CALL_BYTES 176
#define RESULT 64
#define SCRATCH 80
#define REALS 96
#define LANDING 160
#define RETURN_ADDRESS 168

// `pair` is stp or ldp.
.macro integers pair
    \pair x0, x1, [sp]
    \pair x2, x3, [sp, 16]
    \pair x4, x5, [sp, 32]
    \pair x6, x7, [sp, 48]
    \pair x8, x16, [sp, SCRATCH]
.endm

.macro open_call return_address
    sub sp, sp, CALL_BYTES
    .cfi_def_cfa_offset CALL_BYTES
    str \return_address, [sp, RETURN_ADDRESS]
    .cfi_offset x30, RETURN_ADDRESS - CALL_BYTES
    integers stp
.endm

.macro close_call
    integers ldp
    ldr x30, [sp, RETURN_ADDRESS]
    add sp, sp, CALL_BYTES
    .cfi_def_cfa_offset 0
    .cfi_restore x30
.endm

    .text
function arch_stubs
    .set .Lindex, 0
    .rept ARCH_STUBS
        hint 34 // bti c
        adrp x9, calls_hooks + .Lindex * ARCH_HOOK_BYTES
        add x9, x9, :lo12:calls_hooks + .Lindex * ARCH_HOOK_BYTES
        b .Lenter
        .set .Lindex, .Lindex + 1
    .endr
.Lenter:
    open_call x30
    stp d0, d1, [sp, REALS]
    stp d2, d3, [sp, REALS + 16]
    stp d4, d5, [sp, REALS + 32]
    stp d6, d7, [sp, REALS + 48]
    mov x0, sp
    mov x1, x9
    bl calls_enter
    mov x17, x0
    ldr x9, [sp, LANDING]
    close_call
    cbnz x9, 1f
    br x17
1:  add x30, x9, 4 // as after the landing's call, for whoever unwinds just before it
    br x9
end arch_stubs

// DWARF, in 18 bytes: the real return address, from the site that the word at x30 + 4 leads to.
// Valgrind aborts on DW_OP_dup and DW_OP_deref_size, so that word is the upper half of a wider one.
#define UNSIGNED_X30 0x8e, 0, 0x40, 0x24, 0x40, 0x25 // the shifts remove a signature
#define CALLER UNSIGNED_X30, UNSIGNED_X30, 0x06, 0x08, 32, 0x25, 0x22, 0x06
#define IS 0x16 // DW_CFA_val_expression

.macro landings count
    .rept \count
        blr x17
        b .Lleave
        .long calls_sites + .Lindex * ARCH_SITE_BYTES + 4 - .
        brk 0
        .set .Lindex, .Lindex + 1
    .endr
.endm

// A landing has no frame, and libgcc aborts a throw if the handler's has the CFA of another. It
// does tell the caller of a signal frame apart, and takes that one's address for an instruction's.
    .set .Lindex, 0
function arch_landings
    .cfi_signal_frame
    .cfi_escape IS, 30, 20, CALLER, 0x31, 0x1c // less 1
    landings ARCH_LANDINGS
end arch_landings

// Their caller is a landing, which catches nothing.
function arch_tail_landings
    .cfi_escape IS, 30, 18, CALLER
    landings ARCH_TAIL_LANDINGS
end arch_tail_landings

function arch_leave
.Lleave:
    .cfi_escape IS, 30, 18, CALLER
    ldr w9, [x30, 4]
    add x9, x9, x30
    ldr x10, [x9]
    open_call x10
    str x0, [sp, RESULT]
    str d0, [sp, REALS]
    mov x0, sp
    mov x1, x9
    bl calls_leave
    close_call
    ret
end arch_leave

.macro open_frame
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
.endm

.macro close_frame
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
.endm

// Up to q23, which the convention for vector functions has a callee keep whole.
.macro vectors move
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23
        \move q\number, [sp, 16 * \number]
    .endr
.endm

function arch_keeping_vectors
    open_frame
    sub sp, sp, 16 * 24
    vectors str
    mov x9, x0
    mov x0, x1
    blr x9
    vectors ldr
    close_frame
end arch_keeping_vectors

function arch_probes_start
    mov x0, #0
    ret
end arch_probes_start

function arch_trampolines_start
    ret
end arch_trampolines_start

// Lays down a frame for the epilogue at x4 to pop. One that checks the address gets it signed.
function arch_call_through
    open_frame
    adr x30, 2f
    ldr w9, [x4, 4]
    mov w10, 0x23bf
    movk w10, 0xd503, lsl 16 // autiasp
    cmp w9, w10
    b.ne 1f
    hint 25 // paciasp
1:  stp x29, x30, [sp, -16]!
    mov x30, x4
    mov x17, x3
    br x17
2:  close_frame
end arch_call_through

    .section .note.GNU-stack, "", %progbits

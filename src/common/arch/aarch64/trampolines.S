// See trampolines.h. In a call through a stub x9 to x15 and x17 change, as they may in any call. x16
// stays, since it tells the loader which entry of the PLT to bind. A compiler that can see a function
// knows which registers that leaves alone, so a probe changes only x16 and x17, as a linker may.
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

// The other registers that C code may change. They lie below the call.
#define TEMPORARY_BYTES 64
.macro temporaries pair
    \pair x9, x10, [sp]
    \pair x11, x12, [sp, 16]
    \pair x13, x14, [sp, 32]
    \pair x15, x18, [sp, 48]
.endm

// Calls `function` with the call and x16.
.macro call_keeping_temporaries function
    sub sp, sp, TEMPORARY_BYTES
    .cfi_adjust_cfa_offset TEMPORARY_BYTES
    temporaries stp
    add x0, sp, TEMPORARY_BYTES
    mov x1, x16
    bl \function
    temporaries ldp
    add sp, sp, TEMPORARY_BYTES
    .cfi_adjust_cfa_offset -TEMPORARY_BYTES
.endm

.macro save_reals
    stp d0, d1, [sp, REALS]
    stp d2, d3, [sp, REALS + 16]
    stp d4, d5, [sp, REALS + 32]
    stp d6, d7, [sp, REALS + 48]
.endm

    .text
function arch_stubs
    .set .Lindex, 0
    .rept ARCH_BUILT_STUBS
        hint 34 // bti c
        adrp x9, calls_hooks + .Lindex * ARCH_HOOK_BYTES
        add x9, x9, :lo12:calls_hooks + .Lindex * ARCH_HOOK_BYTES
        b .Lenter
        .set .Lindex, .Lindex + 1
    .endr
.Lenter:
    open_call x30
    save_reals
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

// The hook is in x16.
function arch_probe_entrance
    open_call x30
    save_reals
    call_keeping_temporaries calls_enter
    mov x17, x0
    ldr x16, [sp, LANDING]
    str x16, [sp, SCRATCH + 8]
    close_call
    cbnz x16, 1f
    br x17
1:  add x30, x16, 4
    br x16
end arch_probe_entrance

// The stack holds x16, x17, x30 and an address within the mark's function, and the hook is in x16.
// The registers are saved in the order of their DWARF numbers, then the flags and the way back.
#define MARK_BYTES (34 * 8)
.macro mark_registers pair
    \pair x0, x1, [sp]
    \pair x2, x3, [sp, 16]
    \pair x4, x5, [sp, 32]
    \pair x6, x7, [sp, 48]
    \pair x8, x9, [sp, 64]
    \pair x10, x11, [sp, 80]
    \pair x12, x13, [sp, 96]
    \pair x14, x15, [sp, 112]
    \pair x18, x19, [sp, 144]
.endm

function arch_mark_entrance
    .cfi_def_cfa_offset 32
    .cfi_offset x30, -8
    sub sp, sp, MARK_BYTES
    .cfi_adjust_cfa_offset MARK_BYTES
    mark_registers stp
    stp x20, x21, [sp, 160]
    stp x22, x23, [sp, 176]
    stp x24, x25, [sp, 192]
    stp x26, x27, [sp, 208]
    stp x28, x29, [sp, 224]
    ldp x0, x1, [sp, MARK_BYTES]
    stp x0, x1, [sp, 128]
    ldr x0, [sp, MARK_BYTES + 16]
    add x1, sp, MARK_BYTES + 32
    stp x0, x1, [sp, 240]
    mrs x0, nzcv
    stp x0, x30, [sp, 256]
    mov x0, sp
    mov x1, x16
    bl calls_mark
    ldp x0, x30, [sp, 256]
    msr nzcv, x0
    mark_registers ldp
    add sp, sp, MARK_BYTES
    .cfi_adjust_cfa_offset -MARK_BYTES
    ret
end arch_mark_entrance

// DWARF, in 18 bytes: the real return address, from the site that the word at x30 + 4 leads to.
// Valgrind aborts on DW_OP_dup and DW_OP_deref_size, so that word is the upper half of a wider one.
#define UNSIGNED_X30 0x8e, 0, 0x40, 0x24, 0x40, 0x25 // the shifts remove a signature: see call.h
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
    ldr w16, [x30, 4]
    add x16, x16, x30
    ldr x17, [x16]
    open_call x17
    str x0, [sp, RESULT]
    str d0, [sp, REALS]
    call_keeping_temporaries calls_leave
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

.macro vectors move
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \move q\number, [x19, 16 * \number]
    .endr
    .irp number, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
        \move q\number, [x19, 16 * \number]
    .endr
.endm

    .arch_extension sve
// In `area`, or where that is too small on the stack: the vectors, the predicates, and then the
// first-fault register. x19 holds the place.
.macro scalable_vectors move
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \move z\number, [x19, \number, mul vl]
    .endr
    .irp number, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
        \move z\number, [x19, \number, mul vl]
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        \move p\number, [x9, \number, mul vl]
    .endr
.endm

.macro find_predicates
    addvl x9, x19, 16
    addvl x9, x9, 16
.endm

function arch_keeping_vectors
    open_frame
    str x19, [sp, -16]!
    .cfi_offset x19, -32
    mov x10, x0
    mov x0, x1
    mov x19, x2
    adrp x9, has_sve
    ldrb w9, [x9, :lo12:has_sve]
    cbnz w9, 1f
    vectors str
    blr x10
    vectors ldr
    b 3f
1:  rdvl x9, 1
    cmp x9, ARCH_VECTOR_BYTES / 35
    b.ls 2f
    addvl sp, sp, -18
    addvl sp, sp, -17
    mov x19, sp
2:  find_predicates
    scalable_vectors str
    rdffr p0.b
    str p0, [x9, 16, mul vl]
    blr x10
    find_predicates
    ldr p0, [x9, 16, mul vl]
    wrffr p0.b
    scalable_vectors ldr
3:  ldr x19, [x29, -16]
    .cfi_restore x19
    close_frame
end arch_keeping_vectors

function arch_keep_all_vectors
    ret
end arch_keep_all_vectors

function arch_trampolines_start
    open_frame
    mov x0, 16 // AT_HWCAP
    bl getauxval
    ubfx x0, x0, 22, 1 // HWCAP_SVE
    adrp x9, has_sve
    strb w0, [x9, :lo12:has_sve]
    close_frame
end arch_trampolines_start

    .lcomm has_sve, 1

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

// Stands in for libebl and libdwfl, which are most of elfutils.
#include <config.h>

#include <libdwflP.h>

// libdw asks a processor's backend only for the registers that calls preserve, which weft does not
// want to know. It does without if there is none.
Ebl *ebl_openbackend(Elf *elf) {
    return NULL;
}

void ebl_closebackend(Ebl *backend) {}

int ebl_abi_cfi(Ebl *backend, Dwarf_CIE *information) {
    return -1;
}

// The search for a build id calls these only for libdwfl's own modules.
Dwfl_Error __libdwfl_relocate_value(Dwfl_Module *module, Elf *elf, size_t *names,
                                    Elf32_Word section, GElf_Addr *value) {
    return DWFL_E_UNKNOWN_ERROR;
}

void __libdwfl_seterrno(Dwfl_Error error) {}

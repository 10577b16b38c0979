#include "symbols/elf/dwarf_functions.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/numbers.h"
#include "os/os.h"
#include "wire/call_values.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { DEEPEST = 64, LONGEST_SIGNATURE = 440, LONGEST_NAME = 40, LARGEST_IN_REGISTERS = 16 };

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

// Any other pointer to characters may be to a buffer that is yet to be filled.
static bool points_to_text(Dwarf_Die *pointer) {
    Dwarf_Die target, plain;
    return dwarf_tag(pointer) == DW_TAG_pointer_type && type_of(pointer, &target) &&
           dwarf_tag(&target) == DW_TAG_const_type && dwarf_peel_type(&target, &plain) == 0 &&
           dwarf_diename(&plain) && strcmp(dwarf_diename(&plain), "char") == 0;
}

static char letter_of_number(Dwarf_Word encoding, int bytes) {
    static const char letters[2][9] = {
        {[1] = CALL_UINT8, CALL_UINT16, [4] = CALL_UINT, [8] = CALL_SIZE},
        {[1] = CALL_INT8, CALL_INT16, [4] = CALL_INT, [8] = CALL_LONG}};
    if (bytes < 1 || bytes > 8 || encoding == DW_ATE_complex_float)
        return 0;
    if (encoding == DW_ATE_float)
        return (char)(bytes == 4 ? CALL_FLOAT : bytes == 8 ? CALL_DOUBLE : 0);
    return (
        char)(encoding == DW_ATE_boolean && bytes == 1
                  ? CALL_BOOL
                  : letters[encoding == DW_ATE_signed || encoding == DW_ATE_signed_char][bytes]);
}

static Dwarf_Word encoding_of_enum(Dwarf_Die *enumeration) {
    Dwarf_Die base;
    if (type_of(enumeration, &base) && dwarf_peel_type(&base, &base) == 0)
        return number_of(&base, DW_AT_encoding);
    return dwarf_hasattr(enumeration, DW_AT_encoding) ? number_of(enumeration, DW_AT_encoding)
                                                      : DW_ATE_signed;
}

// 0 for what does not travel in one register. `bytes` gets its size.
static char letter_of(Dwarf_Die *die, int *bytes) {
    Dwarf_Die type;
    *bytes = 0;
    if (!type_of(die, &type))
        return CALL_VOID;
    if (dwarf_peel_type(&type, &type) != 0)
        return 0;
    *bytes = dwarf_bytesize(&type);
    switch (dwarf_tag(&type)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return (char)(points_to_text(&type) ? CALL_STRING : CALL_POINTER);
    case DW_TAG_enumeration_type:
        return letter_of_number(encoding_of_enum(&type), *bytes);
    case DW_TAG_base_type:
        return letter_of_number(number_of(&type, DW_AT_encoding), *bytes);
    default:
        return 0;
    }
}

struct walk {
    const struct function_visitor *visitor;
    bool is_c, is_of_llvm;
    struct bytes signature;
};

static void put_argument(struct bytes *signature, char letter, const char *name) {
    bytes_put(signature, (char[]){',', letter, ' '}, name ? 3 : 2);
    if (name)
        bytes_put(signature, name, strnlen(name, LONGEST_NAME));
}

enum { IN_MEMORY = -1, NOWHERE = -2 };

// At the entry: a register's number, or one of the above. The concrete copy of an inlined function
// may list its arguments in another order than its origin.
static int place_of(Dwarf_Die *function, Dwarf_Addr entry, Dwarf_Die *argument) {
    Dwarf_Die child;
    for (int more = dwarf_child(function, &child); more == 0;
         more = dwarf_siblingof(&child, &child)) {
        Dwarf_Attribute attribute;
        Dwarf_Die origin = child;
        Dwarf_Op *operations;
        size_t count;
        dwarf_formref_die(dwarf_attr(&child, DW_AT_abstract_origin, &attribute), &origin);
        if (origin.addr != argument->addr ||
            dwarf_getlocation_addr(dwarf_attr(&child, DW_AT_location, &attribute), entry,
                                   &operations, &count, 1) < 1 ||
            !count)
            continue;
        uint8_t atom = operations->atom;
        if (count > 1) // as for a bool, which is worked out from a register
            return atom >= DW_OP_breg0 && atom <= DW_OP_breg31 && !operations->number &&
                           operations[count - 1].atom == DW_OP_stack_value
                       ? atom - DW_OP_breg0
                       : NOWHERE;
        return atom >= DW_OP_reg0 && atom <= DW_OP_reg31 ? atom - DW_OP_reg0
               : atom == DW_OP_fbreg || (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) ? IN_MEMORY
                                                                                      : NOWHERE;
    }
    return NOWHERE;
}

// GCC lists arguments of its own for constructors and destructors, which it does not pass.
static bool may_be_passed(Dwarf_Die *argument) {
    const char *name = text_of(argument, DW_AT_name);
    return !name || (strcmp(name, "__in_chrg") != 0 && strcmp(name, "__vtt_parm") != 0);
}

struct argument {
    const char *name;
    int place;
    char letter;
};

// Up to the first that does not travel in one register. Returns how many.
static size_t list_arguments(Dwarf_Die *function, Dwarf_Addr entry, struct argument *arguments,
                             size_t room) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin = *function, child;
    dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &origin);
    size_t count = 0;
    for (int more = dwarf_child(&origin, &child), bytes; more == 0 && count < room;
         more = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_formal_parameter_pack)
            break;
        if (tag != DW_TAG_formal_parameter)
            continue;
        char letter = letter_of(&child, &bytes);
        if (!letter || letter == CALL_VOID || !may_be_passed(&child))
            break;
        arguments[count++] = (struct argument){text_of(&child, DW_AT_name),
                                               place_of(function, entry, &child), letter};
    }
    return count;
}

// A structure may be returned by way of a first argument. In C its size tells, and elsewhere only
// the register of the next. LLVM drops unused arguments, and a local function's unused result,
// without renaming the function. So its arguments count only while they are where they should be.
static void find_signature(struct walk *walk, Dwarf_Die *function, Dwarf_Addr entry,
                           bool is_local) {
    int (*const register_of)(bool, int) = walk->visitor->argument_register;
    struct argument arguments[CALL_MAX_ARGUMENTS];
    size_t count = list_arguments(function, entry, arguments, COUNT_OF(arguments));
    int bytes, taken[2] = {0, 0}, first = count ? arguments->place : NOWHERE;
    char result = letter_of(function, &bytes);
    bool is_optimised = first != IN_MEMORY || dwarf_hasattr(function, DW_AT_call_all_calls) ||
                        dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
    bytes_put(&walk->signature,
              result && !(walk->is_of_llvm && is_local && is_optimised) ? &result : "v", 1);
    if (!result && (walk->is_c ? bytes > LARGEST_IN_REGISTERS : first == register_of(false, 1)))
        put_argument(&walk->signature, CALL_POINTER, "result"), taken[false]++;
    else if (!result && !walk->is_c && first != register_of(false, 0))
        return;
    for (size_t i = 0; i < count && taken[0] + taken[1] < CALL_MAX_ARGUMENTS &&
                       walk->signature.count < LONGEST_SIGNATURE;
         i++) {
        bool is_real = arguments[i].letter == CALL_FLOAT || arguments[i].letter == CALL_DOUBLE;
        int expected = register_of(is_real, taken[is_real]++);
        // GCC tells of another calling convention by nothing but the place.
        if (arguments[i].place != expected &&
            (walk->is_of_llvm ? arguments[i].place != IN_MEMORY : arguments[i].place >= 0))
            break;
        // Without a prototype it comes as a double.
        if (arguments[i].letter == CALL_FLOAT && walk->is_c &&
            !dwarf_hasattr_integrate(function, DW_AT_prototyped))
            arguments[i].letter = CALL_DOUBLE;
        put_argument(&walk->signature, arguments[i].letter, arguments[i].name);
    }
}

// The entry of a function in several parts is the start of the first.
static void visit_function(struct walk *walk, Dwarf_Die *function) {
    const struct function_visitor *visitor = walk->visitor;
    Dwarf_Addr entry, base, end;
    bool is_local;
    if ((dwarf_entrypc(function, &entry) != 0 &&
         dwarf_ranges(function, 0, &base, &entry, &end) <= 0) ||
        number_of(function, DW_AT_calling_convention) > DW_CC_normal ||
        !visitor->wants_signature(visitor->context, entry, &is_local))
        return;
    walk->signature.count = 0;
    find_signature(walk, function, entry, is_local);
    bytes_put_string(&walk->signature, "");
    visitor->take_signature(visitor->context, entry, (const char *)walk->signature.items);
}

static const char *symbol_of(Dwarf_Die *die) {
    const char *symbol = text_of(die, DW_AT_linkage_name);
    return symbol ? symbol : text_of(die, DW_AT_name);
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST ends it
static void visit_children(struct walk *walk, Dwarf_Die *parent, const char *caller, int depth) {
    Dwarf_Die child;
    for (int more = depth < DEEPEST ? dwarf_child(parent, &child) : 1; more == 0;
         more = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        const char *inlined = tag == DW_TAG_inlined_subroutine && caller ? symbol_of(&child) : NULL;
        bool has_code = tag == DW_TAG_subprogram && (dwarf_hasattr(&child, DW_AT_low_pc) ||
                                                     dwarf_hasattr(&child, DW_AT_ranges));
        if (has_code)
            visit_function(walk, &child);
        if (inlined && walk->visitor->take_inlining)
            walk->visitor->take_inlining(walk->visitor->context, inlined, caller);
        bool is_local_class = caller && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type);
        if (has_code || inlined || is_local_class || tag == DW_TAG_namespace ||
            tag == DW_TAG_lexical_block)
            visit_children(walk, &child, has_code ? symbol_of(&child) : caller, depth + 1);
    }
}

bool dwarf_functions_walk(Elf *elf, const struct function_visitor *visitor) {
    uint64_t deadline_ns = os_clock_ns() + 3 * NS_PER_S;
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    struct walk walk = {.visitor = visitor};
    Dwarf_Die unit;
    bool is_in_time = true;
    for (Dwarf_CU *next = NULL; dwarf &&
                                dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0 &&
                                (is_in_time = os_clock_ns() < deadline_ns);) {
        int language = dwarf_srclang(&unit);
        walk.is_c = language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
                    language == DW_LANG_C11;
        const char *producer = text_of(&unit, DW_AT_producer);
        walk.is_of_llvm = !producer || strncmp(producer, "GNU ", strlen("GNU ")) != 0;
        visit_children(&walk, &unit, NULL, 0);
    }
    ARRAY_FREE(&walk.signature);
    dwarf_end(dwarf);
    return is_in_time;
}

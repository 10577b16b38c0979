#include "record/linux/probes/mark_values.h"

#include "base/memory.h"
#include "patterns/glob.h"
#include "record/linux/patching/processor.h"
#include "registers.h"

// A note gives only the size and sign of each value. These are from the programs' manuals, and `?`
// leaves the type to the note.
static const struct {
    const char *provider, *names, *signature;
} known_marks[] = {
    {"postgresql", "query__start query__done query__parse__* query__rewrite__*", "v,s query"},
    {"postgresql", "statement__status", "v,s status"},
    {"postgresql", "transaction__*", "v,? transaction"},
    {"postgresql", "lwlock__wait__* lwlock__acquire* lwlock__condacquire*", "v,s tranche,? mode"},
    {"postgresql", "lwlock__release", "v,s tranche"},
    {"python", "function__entry function__return line", "v,s file,s function,? line"},
    {"python", "import__find__load__*", "v,s module,? found"},
    {"python", "audit", "v,s event,p arguments"},
    {"python", "gc__start", "v,? generation"},
    {"python", "gc__done", "v,? collected"},
    {"libstdcxx", "throw rethrow catch", "v,p object,p type"},
};

static const char *known_signature(const struct usdt_note *note) {
    for (size_t i = 0; i < COUNT_OF(known_marks); i++)
        if (strcmp(known_marks[i].provider, note->provider) == 0 &&
            glob_list_matches(known_marks[i].names, note->name))
            return known_marks[i].signature;
    return "v";
}

// 0 unless exactly one variable has that name.
static uint64_t find_variable(Elf *elf, uint32_t table, const struct operand_text *text) {
    GElf_Shdr header;
    GElf_Sym symbol;
    uint64_t address = 0;
    Elf_Data *symbols = elf ? elf_section_of_type(elf, table, &header) : NULL;
    for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF || !name ||
            strncmp(name, text->symbol, text->symbol_length) != 0 || name[text->symbol_length])
            continue;
        if (address)
            return 0;
        address = symbol.st_value;
    }
    return address;
}

// As in "-4@PLACE" and "8f@PLACE". Returns the letter of its type, or 0.
static char read_operand(const struct described_elf *described, const char *text,
                         struct wire_operand *operand) {
    char *place;
    long size = strtol(text, &place, 10), bytes = size < -8 ? 0 : labs(size);
    bool is_real = *place == 'f';
    struct operand_text parsed = {.operand = {.base = WIRE_NO_REGISTER,
                                              .index = WIRE_NO_REGISTER,
                                              .bytes = (uint8_t)bytes,
                                              .is_signed = size < 0}};
    if (place[is_real] != '@' || bytes < (is_real ? 4 : 1) || bytes > 8 || bytes & (bytes - 1) ||
        !operand_parse(place + is_real + 1, &parsed))
        return 0;
    if (parsed.symbol) {
        uint64_t address = find_variable(described->elf, SHT_SYMTAB, &parsed);
        address = address ? address : find_variable(described->debug, SHT_SYMTAB, &parsed);
        address = address ? address : find_variable(described->elf, SHT_DYNSYM, &parsed);
        if (!address || parsed.operand.base != WIRE_NO_REGISTER)
            return 0;
        parsed.operand.base = ARCH_REGISTER_IP;
        parsed.operand.offset = (int64_t)((uint64_t)parsed.operand.offset + address);
    }
    *operand = parsed.operand;
    return (char)(is_real    ? (bytes == 4 ? CALL_FLOAT : CALL_DOUBLE)
                  : size < 0 ? CALL_LONG
                             : CALL_SIZE);
}

char *mark_values_find(const struct described_elf *described, const struct usdt_note *note,
                       const char *given, struct wire_operand operands[static WIRE_MOST_OPERANDS]) {
    struct bytes signature = {0};
    bytes_put_text(&signature, "v");
    const char *item = strchrnul(given ? given : known_signature(note), ','),
               *rest = note->operands;
    for (size_t i = 0; i < WIRE_MOST_OPERANDS && *(rest += strspn(rest, " ")) && (*item || !given);
         i++) {
        char *text = string_copy_bytes(rest, usdt_operand_length(rest));
        char letter = read_operand(described, text, &operands[i]);
        rest += strlen(text);
        free(text);
        if (!letter)
            break;
        bytes_put(&signature, (char[]){',', (char)(*item && item[1] != '?' ? item[1] : letter)}, 2);
        if (*item) {
            bytes_put(&signature, item + 2, strcspn(item + 2, ","));
            item = strchrnul(item + 1, ',');
        }
    }
    bytes_put_string(&signature, "");
    return (char *)signature.items;
}

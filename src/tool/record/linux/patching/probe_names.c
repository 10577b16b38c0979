#include "record/linux/patching/probe_names.h"

#include "base/bytes.h"
#include "base/numbers.h"
#include "patterns/glob.h"
#include "symbols/demangling.h"
#include "trace/site_names.h"

#include <ctype.h>

enum { LONGEST_COMPARED = 64 };

struct spellings {
    const char *symbol;
    size_t stem_length; // before a compiler's suffix
    char *demangled;
    const char *plain;
    size_t plain_stem_length;
};

// A symbol of Rust's may have dots of its own.
static struct spellings spellings_of(const char *symbol) {
    static const char *const suffixes[] = {".isra.",     ".constprop.", ".part.",
                                           ".lto_priv.", ".llvm.",      ".__uniq."};
    struct spellings spellings = {.symbol = symbol, .stem_length = strlen(symbol)};
    for (size_t i = 0; strchr(symbol, '.') && i < COUNT_OF(suffixes); i++)
        if (strstr(symbol, suffixes[i]))
            spellings.stem_length =
                min_u64(spellings.stem_length, (size_t)(strstr(symbol, suffixes[i]) - symbol));
    char *stem = string_copy_bytes(symbol, spellings.stem_length);
    spellings.demangled = symbol_demangled(stem);
    struct plain_name plain = plain_name_of(spellings.demangled);
    spellings.demangled[(size_t)(plain.start - spellings.demangled) + plain.length] = '\0';
    spellings.plain = plain.start;
    spellings.plain_stem_length = plain.stem_length;
    free(stem);
    return spellings;
}

static bool is_matched(const char *pattern, const struct spellings *spellings) {
    return strcmp(pattern, spellings->plain) == 0 || // as for operator[]
           glob_matches(pattern, spellings->plain, strlen(spellings->plain)) ||
           glob_matches(pattern, spellings->plain, spellings->plain_stem_length) ||
           glob_matches(pattern, spellings->symbol, spellings->stem_length) ||
           glob_matches(pattern, spellings->symbol, strlen(spellings->symbol));
}

static size_t edit_distance(const char *one, const char *other) {
    size_t row[LONGEST_COMPARED + 1], length = strnlen(other, LONGEST_COMPARED);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; one[i] && i < LONGEST_COMPARED; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t above = row[j];
            bool differs = tolower((unsigned char)one[i]) != tolower((unsigned char)other[j - 1]);
            row[j] = min_u64(diagonal + differs, min_u64(above, row[j - 1]) + 1);
            diagonal = above;
        }
    }
    return row[length];
}

static void consider_suggesting(struct probe_names *names, size_t index, const char *name) {
    const char *pattern = names->request->wire.rules[index].name, *colon = strrchr(name, ':');
    const char *own = colon && !strchr(pattern, ':') ? colon + 1 : name;
    size_t length = strlen(pattern), allowed = 1 + length / 5, distance = SIZE_MAX;
    if (strlen(own) <= length + allowed && strlen(own) + allowed >= length)
        distance = edit_distance(pattern, own);
    if (distance > allowed)
        distance =
            length > 3 && strcasestr(own, pattern) ? allowed + strlen(own) - length : SIZE_MAX;
    struct suggestion moved = {name, distance}, *known = names->outcomes[index].suggestions;
    for (size_t i = 0; distance != SIZE_MAX && moved.name && i < MOST_SUGGESTIONS; i++) {
        if (known[i].name && strcmp(known[i].name, moved.name) == 0)
            return;
        if (!known[i].name || moved.distance < known[i].distance) {
            struct suggestion displaced = known[i];
            known[i] =
                (struct suggestion){interner_keep(&names->texts, moved.name), moved.distance};
            moved = displaced;
        }
    }
}

struct probe_verdict probe_names_judge(struct probe_names *names, const char *symbol,
                                       const char *module) {
    const struct call_request *request = names->request;
    struct spellings spellings = spellings_of(symbol);
    struct probe_verdict verdict = {0};
    bool is_excluded = false;
    for (size_t i = 0; i < request->wire.rule_count; i++) {
        const struct wire_call_rule *rule = &request->wire.rules[i];
        if (!glob_matches_module(rule->callee, module))
            continue;
        names->outcomes[i].has_met_module = true;
        if (!is_matched(rule->name, &spellings)) {
            if (!names->outcomes[i].is_matched)
                consider_suggesting(names, i, spellings.plain);
            continue;
        }
        names->outcomes[i].is_matched = true;
        *(rule->excludes ? &is_excluded : &verdict.is_wanted) = true;
        verdict.signature = *rule->signature ? rule->signature : verdict.signature;
        verdict.frame_name = request->marks_frames[i] ? rule->name : verdict.frame_name;
    }
    free(spellings.demangled);
    verdict.is_wanted &= !is_excluded;
    return verdict;
}

void probe_names_see_unprobed(struct probe_names *names, const char *symbol, const char *module) {
    for (size_t i = 0; i < names->request->wire.rule_count; i++) {
        const struct wire_call_rule *rule = &names->request->wire.rules[i];
        names->outcomes[i].has_met_module |= glob_matches_module(rule->callee, module);
        if (glob_matches_module(rule->callee, module) &&
            glob_matches(rule->name, symbol, strlen(symbol)))
            names->outcomes[i].library_function = interner_keep(&names->texts, module);
    }
}

bool probe_names_mention(const struct probe_names *names, const char *module) {
    for (size_t i = 0; i < names->request->wire.rule_count; i++)
        if (*names->request->wire.rules[i].callee &&
            glob_matches_module(names->request->wire.rules[i].callee, module))
            return true;
    return false;
}

const char *probe_names_shown(struct probe_names *names, const char *symbol) {
    struct spellings spellings = spellings_of(symbol);
    const char *shown = interner_keep(&names->texts, spellings.plain);
    free(spellings.demangled);
    return shown;
}

void probe_names_explain(const struct probe_names *names,
                         void (*say)(void *context, const char *line), void *context) {
    for (size_t i = 0; i < names->request->wire.rule_count; i++) {
        const struct pattern_outcome *outcome = &names->outcomes[i];
        if (outcome->is_matched)
            continue;
        struct bytes advice = {0};
        for (size_t j = 0; j < MOST_SUGGESTIONS && outcome->suggestions[j].name; j++) {
            bytes_put_text(&advice, j ? ", " : "; near it are ");
            bytes_put_text(&advice, outcome->suggestions[j].name);
        }
        bool is_of_stripped = names->has_stripped_program || *names->request->wire.rules[i].callee;
        bytes_put_string(&advice, !outcome->has_met_module ? ": no such module was loaded"
                                  : advice.count || !is_of_stripped
                                      ? ""
                                      : ": a stripped file names only what it exports");
        const char *option = names->request->marks_frames[i] ? "--frame-at" : "--probe";
        char *line = outcome->library_function
                         ? string_format(
                               "%s '%s' matched only in %s, which weft does not patch: try --calls",
                               option, names->request->patterns[i], outcome->library_function)
                         : string_format("%s '%s' matched no function%s", option,
                                         names->request->patterns[i], (const char *)advice.items);
        say(context, line);
        free(line);
        ARRAY_FREE(&advice);
    }
}

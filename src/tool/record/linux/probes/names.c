#include "record/linux/probes/names.h"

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

static struct spellings spellings_of(const char *symbol) {
    struct spellings spellings = {.symbol = symbol, .stem_length = lasting_name_length(symbol)};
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

static bool is_for_marks(const struct wire_call_rule *rule) {
    return *rule->caller;
}

// True if the rule excludes.
static bool apply_rule(struct probe_names *names, size_t index, struct probe_verdict *verdict) {
    const struct wire_call_rule *rule = &names->request->wire.rules[index];
    names->outcomes[index].is_matched = true;
    verdict->is_wanted |= !rule->excludes;
    verdict->is_named |= !strpbrk(rule->name, "*?");
    verdict->signature = *rule->signature ? rule->signature : verdict->signature;
    verdict->frame_name = names->request->marks_frames[index] ? rule->name : verdict->frame_name;
    return rule->excludes;
}

struct probe_verdict probe_names_judge(struct probe_names *names, const char *symbol,
                                       const char *module) {
    struct spellings spellings = spellings_of(symbol);
    struct probe_verdict verdict = {0};
    bool is_excluded = false;
    for (size_t i = 0; i < names->request->wire.rule_count; i++) {
        const struct wire_call_rule *rule = &names->request->wire.rules[i];
        if (is_for_marks(rule) || !glob_matches_module(rule->callee, module))
            continue;
        if (is_matched(rule->name, &spellings))
            is_excluded |= apply_rule(names, i, &verdict);
        else if (!names->outcomes[i].is_matched)
            consider_suggesting(names, i, spellings.plain);
    }
    free(spellings.demangled);
    verdict.is_wanted &= !is_excluded;
    return verdict;
}

// DTrace, and so PostgreSQL's manual, writes a dash for two underscores.
static bool matches_mark(const char *pattern, size_t length, const char *name) {
    char *glob = string_copy_bytes(pattern, length), *dashed = string_copy(name);
    for (char *at; (at = strstr(dashed, "__")); *at = '-')
        memmove(at, at + 1, strlen(at));
    bool does =
        glob_matches(glob, name, strlen(name)) || glob_matches(glob, dashed, strlen(dashed));
    free(glob);
    free(dashed);
    return does;
}

struct mark_verdict probe_names_judge_mark(struct probe_names *names, const char *provider,
                                           const char *name, const char *module) {
    struct mark_verdict verdict = {0};
    bool is_excluded = false;
    for (size_t i = 0; i < names->request->wire.rule_count; i++) {
        const struct wire_call_rule *rule = &names->request->wire.rules[i];
        if (!is_for_marks(rule) || !glob_matches_module(rule->callee, module) ||
            !glob_matches(rule->caller, provider, strlen(provider)))
            continue;
        const char *dots = strstr(rule->name, "..");
        size_t length = dots ? (size_t)(dots - rule->name) : strlen(rule->name);
        bool is_first = matches_mark(rule->name, length, name);
        if (is_first) {
            is_excluded |= apply_rule(names, i, &verdict.probe);
        } else if (dots && matches_mark(dots + 2, strlen(dots + 2), name)) {
            *(rule->excludes ? &is_excluded : &verdict.probe.is_wanted) = true;
            names->outcomes[i].has_done = true;
        } else {
            consider_suggesting(names, i, name);
            continue;
        }
        if (dots) {
            verdict.step = is_first ? WIRE_MARK_START : WIRE_MARK_DONE;
            verdict.start =
                interner_text(&names->texts, interner_add(&names->texts, rule->name, length));
        }
    }
    verdict.probe.is_wanted &= !is_excluded;
    return verdict;
}

bool probe_names_ask_for(const struct probe_names *names, bool marks) {
    for (size_t i = 0; i < names->request->wire.rule_count; i++)
        if (is_for_marks(&names->request->wire.rules[i]) == marks)
            return true;
    return false;
}

void probe_names_see_module(struct probe_names *names, const char *module) {
    for (size_t i = 0; i < names->request->wire.rule_count; i++)
        names->outcomes[i].has_met_module |=
            glob_matches_module(names->request->wire.rules[i].callee, module);
}

void probe_names_see_unprobed(struct probe_names *names, const char *symbol, const char *module) {
    for (size_t i = 0; i < names->request->wire.rule_count; i++) {
        const struct wire_call_rule *rule = &names->request->wire.rules[i];
        if (!is_for_marks(rule) && glob_matches_module(rule->callee, module) &&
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
        bool is_of_marks = is_for_marks(&names->request->wire.rules[i]);
        if (outcome->is_matched &&
            (outcome->has_done || !strstr(names->request->wire.rules[i].name, "..")))
            continue;
        struct bytes advice = {0};
        for (size_t j = 0; j < MOST_SUGGESTIONS && outcome->suggestions[j].name; j++) {
            bytes_put_text(&advice, j ? ", " : "; near it are ");
            bytes_put_text(&advice, outcome->suggestions[j].name);
        }
        bool is_of_stripped = names->has_stripped_program || *names->request->wire.rules[i].callee;
        bytes_put_string(&advice, !outcome->has_met_module ? ": no such module was loaded"
                                  : is_of_marks            ? "; weft doctor PROGRAM lists them"
                                  : advice.count || !is_of_stripped
                                      ? ""
                                      : ": a stripped file names only what it exports");
        const char *option = names->request->marks_frames[i] ? "--frame-at" : "--probe";
        char *line =
            outcome->library_function
                ? string_format(
                      "%s '%s' matched only in %s, where weft does not patch it: try --calls",
                      option, names->request->patterns[i], outcome->library_function)
                : string_format("%s '%s' matched no %s%s", option, names->request->patterns[i],
                                !is_of_marks          ? "function"
                                : outcome->is_matched ? "second probe"
                                                      : "USDT probe",
                                (const char *)advice.items);
        say(context, line);
        free(line);
        ARRAY_FREE(&advice);
    }
}

#include "record/call_request.h"

#include "base/bytes.h"
#include "base/memory.h"
#include "wire/call_values.h"

#include <ctype.h>

static const struct {
    const char *word;
    enum call_type type;
} types[] = {
    {"int", CALL_INT},    {"uint", CALL_UINT},   {"long", CALL_LONG},     {"size", CALL_SIZE},
    {"hex", CALL_HEX},    {"bool", CALL_BOOL},   {"char", CALL_INT8},     {"ptr", CALL_POINTER},
    {"str", CALL_STRING}, {"float", CALL_FLOAT}, {"double", CALL_DOUBLE}, {"void", CALL_VOID},
};

// In place.
static char *trimmed(char *text) {
    text += strspn(text, " ");
    for (size_t length = strlen(text); length && text[length - 1] == ' ';)
        text[--length] = '\0';
    return text;
}

// Ends the text at the separator, and returns what follows it, or NULL.
static char *cut_at(char *text, const char *separator) {
    char *place = strstr(text, separator);
    if (place)
        *place = '\0';
    return place ? place + strlen(separator) : NULL;
}

static bool is_identifier(const char *text) {
    while (isalnum((unsigned char)*text) || *text == '_')
        text++;
    return !*text;
}

static bool add_item(struct bytes *signature, char *item, struct error *error) {
    char *word = trimmed(item), *name = cut_at(word, " ");
    name = name ? trimmed(name) : "";
    size_t index = 0;
    while (index < COUNT_OF(types) && strcmp(types[index].word, word) != 0)
        index++;
    if (index == COUNT_OF(types) || (types[index].type == CALL_VOID && signature->count))
        return error_set(
            error,
            "'%.100s' is not a type: there are int, uint, long, size, hex, bool, char, ptr, str, float and double",
            word);
    if (!is_identifier(name))
        return error_set(error, "'%.100s' is not a name for an argument", name);
    char *text = string_format("%s%c%s%s", signature->count ? "," : "", types[index].type,
                               *name ? " " : "", name);
    bytes_put_text(signature, text);
    free(text);
    return true;
}

static bool add_items(struct bytes *signature, char *arguments, struct error *error) {
    char *after = cut_at(arguments, ")"), nothing[] = "void";
    if (!after)
        return error_set(error, "a parenthesis is not closed");
    char *result = cut_at(after, "->");
    if (*trimmed(after))
        return error_set(error, "only '->TYPE' may follow the arguments");
    bool is_sound = add_item(signature, result ? result : nothing, error);
    arguments = trimmed(arguments);
    if (!*arguments || strcmp(arguments, "void") == 0)
        return is_sound;
    for (size_t count = 1; is_sound && arguments; count++)
        is_sound = count <= CALL_MAX_ARGUMENTS
                       ? add_item(signature, strsep(&arguments, ","), error)
                       : error_set(error, "there are more than %d arguments", CALL_MAX_ARGUMENTS);
    return is_sound;
}

static bool parse_signature(char *arguments, char *out, struct error *error) {
    struct bytes signature = {0};
    bool is_sound =
        add_items(&signature, arguments, error) &&
        (signature.count < WIRE_SIGNATURE_BYTES || error_set(error, "the signature is too long"));
    if (is_sound && signature.items)
        memcpy(out, signature.items, signature.count);
    ARRAY_FREE(&signature);
    return is_sound;
}

static bool copy_glob(char *out, char *glob, const char *what, struct error *error) {
    if (!glob)
        return true;
    glob = trimmed(glob);
    const char *bracket = strrchr(glob, '[');
    if (!*glob)
        return error_set(error, "the %s is missing", what);
    if (bracket && !strchr(bracket, ']'))
        return error_set(error, "a bracket is not closed");
    if (strpbrk(glob, " :@/)"))
        return error_set(error, "the %s cannot hold '%c'", what, *strpbrk(glob, " :@/)"));
    return snprintf(out, WIRE_GLOB_BYTES, "%s", glob) < WIRE_GLOB_BYTES ||
           error_set(error, "the %s is too long", what);
}

// Ends the name at the parenthesis that opens its signature, and returns what follows, or NULL.
static char *cut_at_signature(char *text) {
    static const char anonymous[] = "(anonymous namespace)", call[] = "operator()";
    for (char *at = text; *at; at++)
        if (strncmp(at, anonymous, strlen(anonymous)) == 0)
            at += strlen(anonymous) - 1;
        else if (strncmp(at, call, strlen(call)) == 0)
            at += strlen(call) - 1;
        else if (*at == '(')
            return cut_at(at, "(");
    return NULL;
}

// A C++ or Rust name has colons of its own, and a probe sees every caller.
static bool parse_probe(char *text, struct wire_call_rule *rule, struct error *error) {
    rule->excludes = *text == '!' || *text == '-';
    text += rule->excludes;
    bool is_mark = strncmp(text, "usdt:", strlen("usdt:")) == 0 && text[strlen("usdt:")] != ':';
    char *arguments = cut_at_signature(text), *module = cut_at(text, "@"), *provider = NULL;
    if (is_mark && !(text = cut_at(provider = text + strlen("usdt:"), ":")))
        return error_set(error, "give usdt:PROVIDER:NAME; either may be *");
    const char *colon = strchr(text, ':');
    if (colon && (is_mark || colon[1] != ':'))
        return error_set(
            error, is_mark
                       ? "give usdt:PROVIDER:NAME, and a module as @MODULE"
                       : "a probe sees every caller: give NAME, NAME@MODULE or usdt:PROVIDER:NAME");
    if (arguments && rule->excludes)
        return error_set(error, "an exclusion takes no signature");
    if (!*trimmed(text) ||
        snprintf(rule->name, WIRE_GLOB_BYTES, "%s", trimmed(text)) >= WIRE_GLOB_BYTES)
        return error_set(error, "the function's name is missing or too long");
    return copy_glob(rule->caller, provider, "provider", error) &&
           copy_glob(rule->callee, module, "module", error) &&
           (!arguments || parse_signature(arguments, rule->signature, error));
}

static bool parse_rule(char *text, struct wire_call_rule *rule, struct error *error) {
    if (strstr(text, "::"))
        return error_set(error, "C++ functions go by their mangled names, as in '_ZN6Parser*'");
    rule->excludes = *text == '!' || *text == '-';
    text += rule->excludes;
    char *arguments = cut_at(text, "("), *callee = cut_at(text, "@"), *name = cut_at(text, ":");
    if (arguments && rule->excludes)
        return error_set(error, "an exclusion takes no signature");
    return copy_glob(rule->name, name ? name : text, "function's name", error) &&
           copy_glob(rule->caller, name ? text : NULL, "calling library", error) &&
           copy_glob(rule->callee, callee, "called library", error) &&
           (!arguments || parse_signature(arguments, rule->signature, error));
}

static bool add_rule(struct call_request *request, const char *text, size_t length,
                     struct error *error) {
    if (request->wire.rule_count == WIRE_MAX_CALL_RULES)
        return error_set(error, "there are more than %d patterns", WIRE_MAX_CALL_RULES);
    uint32_t index = request->wire.rule_count++;
    char *copy = string_copy_bytes(text, length), *pattern = trimmed(copy);
    request->patterns[index] = string_copy(pattern);
    struct error cause;
    bool is_sound = (request->is_of_probes ? parse_probe : parse_rule)(
        pattern, &request->wire.rules[index], &cause);
    free(copy);
    return is_sound ||
           error_set(error, "in '%.200s': %.500s", request->patterns[index], cause.message);
}

bool call_request_add(struct call_request *request, const char *list, struct error *error) {
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",(");
        while (list[length] == '(') {
            length += strcspn(list + length, ")");
            length += strcspn(list + length, ",(");
        }
        if (!add_rule(request, list, length, error))
            return false;
        if (!list[length])
            return true;
    }
}

bool call_request_check(const struct call_request *request, struct error *error) {
    const struct wire_call_request *wire = &request->wire;
    bool includes = wire->flags & WIRE_CALLS_GL;
    if (includes && *WEFT_GL_MISSING)
        return error_set(error, "--gl is not in this build, which lacked %s", WEFT_GL_MISSING);
    if (wire->flags & WIRE_CALLS_VULKAN && *WEFT_VULKAN_MISSING)
        return error_set(error, "this build has no --vulkan, for want of %s", WEFT_VULKAN_MISSING);
    includes |= (wire->flags & WIRE_CALLS_VULKAN) != 0;
    for (size_t i = 0; i < wire->rule_count; i++)
        includes |= !wire->rules[i].excludes;
    if (!includes && wire->rule_count)
        return error_set(error, "%s has only exclusions: add '*' for all the rest",
                         request->is_of_probes ? "--probe" : "--calls");
    return includes || !wire->flags || wire->flags & WIRE_CALLS_PROBES ||
           error_set(error, "--call-stacks needs --calls or --gl, --vulkan or --probe");
}

bool call_request_can_have_gl(void) {
    return !*WEFT_GL_MISSING;
}

bool call_request_can_have_vulkan(void) {
    return !*WEFT_VULKAN_MISSING;
}

void call_request_free(struct call_request *request) {
    for (size_t i = 0; i < request->wire.rule_count; i++)
        free(request->patterns[i]);
}

void call_request_share(const struct call_request *request, struct wire_calls *shared) {
    memcpy(&shared->request, &request->wire,
           offsetof(struct wire_call_request, rules) +
               request->wire.rule_count * sizeof *request->wire.rules);
}

#define LAYER_ADVICE                                                                               \
    ": its layer needs XDG_CONFIG_DIRS as weft sets it, and no VK_LOADER_LAYERS_DISABLE"

void call_request_conclude(const struct call_request *request, const struct wire_calls *shared,
                           struct trace_writer *writer, int64_t end_ns,
                           void (*say)(void *context, const char *line), void *context) {
    for (size_t i = 0; i < request->wire.rule_count; i++) {
        char *line =
            string_format("--calls '%s' matched %s", request->patterns[i],
                          shared->matched[i] == WIRE_MATCHED_UNHOOKABLE
                              ? "only functions that cannot be hooked without changing the program"
                              : "no function that one module takes from another");
        if (shared->matched[i] != WIRE_MATCHED)
            say(context, line);
        free(line);
    }
    if (request->wire.flags & (WIRE_CALLS_GL | WIRE_CALLS_VULKAN) && !request->may_lack_graphics &&
        !trace_writer_row_count(writer, TRACE_CALLS))
        say(context,
            !(request->wire.flags & WIRE_CALLS_VULKAN)
                ? (call_request_can_have_vulkan() ? "--gl saw no GL call; for Vulkan, add --vulkan"
                                                  : "--gl saw no GL call")
            : request->wire.flags & WIRE_CALLS_GL
                ? "--gpu saw no GL call, and no Vulkan call" LAYER_ADVICE
                : "--vulkan saw no Vulkan call" LAYER_ADVICE);
    uint64_t closed = __atomic_load_n(&shared->gpu_zones, __ATOMIC_RELAXED);
    uint64_t timed = trace_writer_row_count(writer, TRACE_GPU_ZONES);
    if (request->wire.flags & WIRE_CALLS_GPU && closed > timed)
        trace_writer_add(writer, TRACE_LOSSES,
                         &(struct trace_loss){end_ns, 0, closed - timed, "GPU zones"});
}

#include "cli/flight_request.h"

#include "base/numbers.h"
#include "base/units.h"

#include <string.h>

enum { LEAST_BYTES = 16 << 10, USUAL_BYTES = 64 << 20, USUAL_SAVES = 10 };
#define MOST_BYTES (UINT64_C(1) << 40)
#define USUAL_AROUND_NS (2 * NS_PER_S)
#define LONGEST_AROUND_NS (INT64_C(1) << 58)

bool option_last(const char *value, void *target, struct error *error) {
    struct flight_options *options = target;
    options->saves_at_end = true;
    return parse_size(value, &options->bytes, error) &&
           ((options->bytes >= LEAST_BYTES && options->bytes <= MOST_BYTES) ||
            error_set(error, "'%s' is not between 16k and 1024g", value));
}

bool option_trigger(const char *value, void *target, struct error *error) {
    return flight_options_add_trigger(target, value, error);
}

bool option_every(const char *value, void *target, struct error *error) {
    int64_t *ns = &((struct flight_options *)target)->every_ns;
    return parse_duration(value, ns, error) &&
           ((*ns >= NS_PER_S && *ns <= 24 * 3600 * NS_PER_S) ||
            error_set(error, "'%s' is not between 1s and 24h", value));
}

// "30m" is minutes, and a number alone is neither.
bool option_keep(const char *value, void *target, struct error *error) {
    struct flight_options *options = target;
    bool has_unit = value[strspn(value, "0123456789.")];
    return (has_unit &&
            (parse_duration(value, &options->keep_ns, error)
                 ? options->keep_ns > 0
                 : parse_size(value, &options->keep_bytes, error) && options->keep_bytes)) ||
           error_set(error, "'%s' is neither a time such as 24h nor a size such as 10g", value);
}

static const char *fault_of_periods(const struct flight_options *options, bool has_output) {
    if (!options->every_ns)
        return options->keep_ns || options->keep_bytes ? "--keep goes with --every" : NULL;
    if (options->bytes || options->triggers.count || options->most_saves)
        return "--every keeps all events, so it has no --last, --trigger or --max-saves";
    return has_output ? NULL : "--every needs a folder: give -o DIR";
}

bool flight_request_complete(struct flight_options *options, bool wants_view, bool has_output,
                             struct error *error) {
    if (fault_of_periods(options, has_output))
        return error_set(error, "%s", fault_of_periods(options, has_output));
    if (wants_view && options->every_ns)
        return error_set(error, "--view follows a growing file: with --every, use weft view DIR");
    if (!options->bytes && (options->triggers.count || options->every_ns))
        options->bytes = USUAL_BYTES;
    if (options->around_ns != FLIGHT_UNSET && !options->triggers.count)
        return error_set(error, "--around goes with --trigger");
    if (options->most_saves && !options->bytes)
        return error_set(error, "--max-saves goes with --last or --trigger");
    if (wants_view && options->bytes)
        return error_set(error, "--view follows a growing file, and a flight recorder has none");
    options->around_ns = options->around_ns == FLIGHT_UNSET
                             ? USUAL_AROUND_NS
                             : min_i64(options->around_ns, LONGEST_AROUND_NS);
    options->most_saves = options->most_saves ? options->most_saves : USUAL_SAVES;
    return true;
}

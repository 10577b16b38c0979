#include "cli/flight_request.h"

#include "base/numbers.h"
#include "base/units.h"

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

bool flight_request_complete(struct flight_options *options, bool wants_view, struct error *error) {
    if (!options->bytes && options->triggers.count)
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

// The options of weft record that make it a flight recorder or a continuous recording.
#pragma once

#include "record/flight/flight.h"

enum { FLIGHT_UNSET = -1 }; // what `around_ns` starts as

// The target of each is a struct flight_options.
bool option_last(const char *value, void *target, struct error *error);
bool option_trigger(const char *value, void *target, struct error *error);
bool option_every(const char *value, void *target, struct error *error);
bool option_keep(const char *value, void *target, struct error *error);

// Fills in the defaults. False if the options contradict each other.
bool flight_request_complete(struct flight_options *options, bool wants_view, bool has_output,
                             struct error *error);

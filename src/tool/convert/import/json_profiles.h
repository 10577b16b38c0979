// Hands the tokens of a JSON file to the readers of the profiles that it may hold.
#pragma once

#include "convert/import/chrome_samples.h"
#include "convert/import/speedscope.h"
#include "convert/import/v8_profiles.h"

// Zero-initialised but for `importer` it is ready.
struct json_profiles {
    struct importer *importer;
    struct json_path path;
    bool has_parts; // the readers have got something since the last event started
    struct v8_profiles v8;
    struct chrome_samples chrome;
    struct speedscope speedscope;
};

void json_profiles_take(struct json_profiles *profiles, int place, const char *text, size_t length);

static inline void json_profiles_key(struct json_profiles *profiles, const char *text,
                                     size_t length) {
    if (json_path_container(&profiles->path) == CHROME_FRAMES)
        chrome_samples_start_frame(&profiles->chrome, text, length);
    json_path_key(&profiles->path, text, length);
}

static inline void json_profiles_value(struct json_profiles *profiles, const char *text,
                                       size_t length) {
    enum json_place place = json_path_value(&profiles->path, JSON_SCALAR);
    if (place != AT_NOTHING)
        json_profiles_take(profiles, place, text, length);
}

void json_profiles_open(struct json_profiles *profiles, char bracket);
void json_profiles_close(struct json_profiles *profiles);

void json_profiles_start_event(struct json_profiles *profiles);
// True if the event, or the outermost object that looked like one, was part of a profile.
bool json_profiles_take_event(struct json_profiles *profiles, const struct chrome_event *event,
                              bool is_outermost);

// The name of the format that was found, or NULL.
const char *json_profiles_format(const struct json_profiles *profiles);
// Adds all that was gathered to the importer.
void json_profiles_finish(struct json_profiles *profiles);
void json_profiles_free(struct json_profiles *profiles);

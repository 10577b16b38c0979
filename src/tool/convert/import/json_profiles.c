#include "convert/import/json_profiles.h"

void json_profiles_take(struct json_profiles *profiles, int place, const char *text,
                        size_t length) {
    profiles->has_parts = true;
    if (place >= SCOPE_PLACES)
        speedscope_value(&profiles->speedscope, profiles->importer, place, text, length);
    else if (place >= CHROME_PLACES)
        chrome_samples_value(&profiles->chrome, profiles->importer, place, text, length);
    else
        v8_profiles_value(&profiles->v8, profiles->importer, place, text, length);
}

void json_profiles_open(struct json_profiles *profiles, char bracket) {
    enum json_place place = json_path_open(&profiles->path, bracket);
    profiles->has_parts |= place == V8_NODE;
    if ((int)place >= SCOPE_PLACES)
        speedscope_open(&profiles->speedscope, profiles->importer, place);
    else if (place == CHROME_SAMPLE)
        chrome_samples_start_sample(&profiles->chrome);
    else if (place == V8_NODE)
        v8_profiles_open_node(&profiles->v8, profiles->importer);
}

void json_profiles_close(struct json_profiles *profiles) {
    enum json_place place = json_path_close(&profiles->path);
    if (place == CHROME_SAMPLE)
        chrome_samples_end_sample(&profiles->chrome, profiles->importer);
    else if (place == CHROME_FRAME)
        chrome_samples_end_frame(&profiles->chrome, profiles->importer);
    else if (place == V8_NODE)
        v8_profiles_close_node(&profiles->v8);
}

void json_profiles_start_event(struct json_profiles *profiles) {
    if (!profiles->has_parts)
        return;
    profiles->has_parts = false;
    v8_profiles_start_event(&profiles->v8);
    chrome_samples_start_event(&profiles->chrome);
}

bool json_profiles_take_event(struct json_profiles *profiles, const struct chrome_event *event,
                              bool is_outermost) {
    const char *phase = chrome_member(event, MEMBER_PHASE);
    if (!*phase)
        return is_outermost && (v8_profiles_take_file(&profiles->v8, profiles->importer) ||
                                json_profiles_format(profiles));
    if (!profiles->has_parts && *phase != 'P')
        return false;
    profiles->has_parts = true;
    if (v8_profiles_take_event(&profiles->v8, profiles->importer, event))
        return true;
    if (strcmp(phase, "P") != 0)
        return false;
    chrome_samples_take_event(&profiles->chrome, profiles->importer, event);
    return true;
}

const char *json_profiles_format(const struct json_profiles *profiles) {
    return speedscope_is_found(&profiles->speedscope) ? "speedscope"
           : profiles->v8.chunks.count                ? "cpuprofile"
           : profiles->chrome.samples.count           ? "Chrome JSON"
                                                      : NULL;
}

void json_profiles_finish(struct json_profiles *profiles) {
    v8_profiles_finish(&profiles->v8, profiles->importer);
    chrome_samples_finish(&profiles->chrome, profiles->importer);
    if (speedscope_is_found(&profiles->speedscope))
        speedscope_finish(&profiles->speedscope, profiles->importer);
}

void json_profiles_free(struct json_profiles *profiles) {
    v8_profiles_free(&profiles->v8);
    chrome_samples_free(&profiles->chrome);
    speedscope_free(&profiles->speedscope);
}

#include "asking.h"

#include "support.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "cli/serving.h"
#include "server/routes.h"

#include <yajl/yajl_parse.h>

static bool is_json(const struct bytes *text) {
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    bool is_valid = yajl_parse(parser, text->items, text->count) == yajl_status_ok &&
                    yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return is_valid;
}

bool ask_route(struct readers *readers, const char *path, const char *question) {
    struct server_options options = serving_defaults(path);
    options.base_path = options.shown_base_path = path;
    options.source_folders = (const char *const[]){SOURCE_FOLDER, NULL};
    options.sql_limit_ns = NS_PER_S / 2;
    char *name = string_copy(question), *form = name;
    strsep(&form, "?");
    struct request request = {.options = &options, .form = form ? form : "", .status = HTTP_OK};
    routes_answer(&request, readers, name);
    bool is_answered = !request_failed(&request);
    CHECK(is_answered ? is_json(&request.out.text) : *request.error.message != '\0');
    request_free(&request);
    free(name);
    return is_answered;
}

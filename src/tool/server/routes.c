#include "server/routes.h"

#include "base/files.h"
#include "base/units.h"

struct route {
    const char *name;
    void (*answer)(struct request *request);
    enum reader_kind reader;
};

static const struct route routes[] = {
    {"trace", route_trace, READER_OF_TRACKS},
    {"tracks", route_tracks, READER_OF_TRACKS},
    {"cells", route_cells, READER_OF_TRACKS},
    {"box", route_box, READER_OF_TRACKS},
    {"neighbour", route_neighbour, READER_OF_TRACKS},
    {"plots", route_plots, READER_OF_PLOTS},
    {"points", route_cells, READER_OF_PLOTS},
    {"zones", route_zones, READER_OF_ANYTHING},
    {"zone", route_zone, READER_OF_ANYTHING},
    {"search", route_search, READER_OF_ANYTHING},
    {"explain", route_explain, READER_OF_ANYTHING},
    {"why", route_why, READER_OF_ANYTHING},
    {"flame", route_flame, READER_OF_ANYTHING},
    {"functions", route_functions, READER_OF_ANYTHING},
    {"source", route_source, READER_OF_ANYTHING},
    {"assembly", route_assembly, READER_OF_ANYTHING},
    {"sql", route_sql, READER_OF_ANYTHING},
    {"report", route_report, READER_OF_ANYTHING},
};

// The page polls this. It asks about the lock only while its trace is unfinished, because a
// recording that started during the test would be refused the file.
static void answer_version(struct request *request, struct readers *readers) {
    bool is_live = request_integer(request, "unfinished", 0, 1, 0) &&
                   path_is_being_written(request->options->path);
    json_count(&request->out, "version", readers_refresh(readers));
    json_put(&request->out, "live", value_boolean(is_live));
}

static void answer_stop(struct request *request, struct readers *readers) {
    readers_stop(readers, request_text(request, "channel"),
                 request_integer(request, "turn", 0, INT64_MAX, 0));
}

static void answer_with_reader(struct request *request, struct readers *readers,
                               const struct route *route) {
    struct job *job = &request->job;
    job->channel = request_text(request, "channel");
    job->turn = request_integer(request, "turn", 0, INT64_MAX, 0);
    job->view_name = request_frame_view(request, &job->view);
    if (request_failed(request))
        return;
    struct error error;
    request->reader = readers_take(readers, route->reader, job, &error);
    if (!request->reader) {
        request_fail(request, job->is_superseded ? HTTP_SUPERSEDED : HTTP_UNAVAILABLE, "%s",
                     error.message);
        return;
    }
    request->trace = request->reader->trace;
    route->answer(request);
    readers_give_back(readers, request->reader, job);
    if (job->is_superseded || job->is_overdue)
        request->status = HTTP_OK; // any other failure is only a consequence
    if (job->is_superseded)
        request_fail(request, HTTP_SUPERSEDED, "a later request took this one's place");
    if (job->is_overdue)
        request_fail(request, HTTP_BAD_REQUEST,
                     "stopped at the time limit of %s: narrow the query, run it with weft query, "
                     "or give weft view a higher --sql-limit",
                     format_duration(request->options->sql_limit_ns).text);
}

static const struct route *find_route(const char *name) {
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(routes[i].name, name) == 0)
            return &routes[i];
    return NULL;
}

enum reader_kind routes_reader_of(const char *name) {
    const struct route *route = find_route(name);
    return route ? route->reader : READER_OF_ANYTHING;
}

void routes_answer(struct request *request, struct readers *readers, const char *name) {
    const struct route *route = find_route(name);
    json_open(&request->out, NULL, '{');
    if (route)
        answer_with_reader(request, readers, route);
    else if (strcmp(name, "version") == 0)
        answer_version(request, readers);
    else if (strcmp(name, "stop") == 0)
        answer_stop(request, readers);
    else
        request_fail(request, HTTP_NOT_FOUND, "there is no route '%.200s'", name);
    json_close(&request->out, '}');
}

// The HTTP side: listening, headers and compression.
#include "server/server.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "os_sockets.h"
#include "server/assets.h"
#include "server/guard.h"
#include "server/peer.h"
#include "server/routes.h"

#include <civetweb.h>
#include <inttypes.h>
#include <pthread.h>
#include <zstd.h>

enum { HTTP_SEE_OTHER = 303 };
enum { MOST_FORM_BYTES = 1 << 20, LEAST_COMPRESSED_BYTES = 4 << 10, STACK_BYTES = 8 << 20 };

struct server {
    struct server_options options;
    struct guard guard;
    struct readers *readers;
    struct mg_context *context;
    const char *host;
    uint16_t port;
    char *url;
};

static const char safety_headers[] =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cache-Control: no-store\r\n";

static bool compress_if_welcome(struct mg_connection *connection, const void *body, size_t size,
                                struct bytes *packed) {
    const char *accepted = mg_get_header(connection, "Accept-Encoding");
    if (size < LEAST_COMPRESSED_BYTES || !accepted || !strstr(accepted, "zstd"))
        return false;
    ARRAY_RESERVE(packed, ZSTD_compressBound(size));
    packed->count = ZSTD_compress(packed->items, packed->capacity, body, size, 1);
    return !ZSTD_isError(packed->count);
}

static void send_reply(struct mg_connection *connection, enum http_status status, const char *type,
                       const void *body, size_t size) {
    struct bytes packed = {0};
    bool is_packed = compress_if_welcome(connection, body, size, &packed);
    if (is_packed) {
        body = packed.items;
        size = packed.count;
    }
    mg_printf(connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %" PRIu64 "\r\n%s%s\r\n",
              status, mg_get_response_code_text(connection, (int)status), type, (uint64_t)size,
              is_packed ? "Content-Encoding: zstd\r\n" : "", safety_headers);
    mg_write(connection, body, size);
    ARRAY_FREE(&packed);
}

static bool send_piece(struct request *request, const char *type, const struct bytes *piece) {
    if (!request->has_sent_piece)
        mg_printf(request->connection,
                  "HTTP/1.1 200 OK\r\nContent-Type: %s\r\nTransfer-Encoding: chunked\r\n%s\r\n",
                  type, safety_headers);
    request->has_sent_piece = true;
    return !piece->count || mg_send_chunk(request->connection, (const char *)piece->items,
                                          (unsigned)piece->count) > 0;
}

// The status has long been sent, so a failure follows the pieces as a NUL and its message.
static void end_pieces(struct mg_connection *connection, const struct request *request) {
    if (request_failed(request)) {
        mg_send_chunk(connection, "", 1);
        mg_send_chunk(connection, request->error.message, (unsigned)strlen(request->error.message));
    }
    mg_send_chunk(connection, "", 0);
}

static void send_asset(struct mg_connection *connection, struct request *request,
                       const char *name) {
    const struct asset *asset = page_assets;
    while (asset->name && strcmp(asset->name, *name ? name : "index.html") != 0)
        asset++;
    if (asset->name)
        send_reply(connection, HTTP_OK, asset->type, asset->data, asset->size);
    else
        request_fail(request, HTTP_NOT_FOUND, "the page has no file '%.200s'", name);
}

// The page posts its parameters, since names and SQL can be too long for a URL.
static void read_form(struct mg_connection *connection, struct request *request) {
    const struct mg_request_info *info = mg_get_request_info(connection);
    request->form = info->query_string ? info->query_string : "";
    if (info->content_length > MOST_FORM_BYTES)
        request_fail(request, HTTP_TOO_LARGE, "the request is larger than 1 MiB");
    if (info->content_length <= 0 || request_failed(request))
        return;
    size_t size = (size_t)info->content_length;
    char *body = memory_zeroed(size + 1, 1);
    ARRAY_PUSH(&request->blocks, body);
    request->form = body;
    if (mg_read(connection, body, size) != (int)size)
        request_fail(request, HTTP_BAD_REQUEST, "the request was cut short");
}

struct route_job {
    struct request *request;
    struct readers *readers;
    const char *route;
};

static void *run_route_job(void *context) {
    const struct route_job *route_job = context;
    routes_answer(route_job->request, route_job->readers, route_job->route);
    return NULL;
}

// civetweb's threads have stacks of 100 KiB, which a deeply nested query would overflow.
static void answer_on_large_stack(struct route_job *route_job) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t thread;
    int failure = pthread_create(&thread, &attributes, run_route_job, route_job);
    if (failure)
        request_fail(route_job->request, HTTP_UNAVAILABLE, "cannot start a thread: %s",
                     strerror(failure));
    else
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void send_answer(struct mg_connection *connection, struct server *server,
                        struct request *request, const char *route) {
    read_form(connection, request);
    request->send_piece = send_piece;
    request->connection = connection;
    if (!request_failed(request))
        answer_on_large_stack(&(struct route_job){request, server->readers, route});
    if (request->has_sent_piece)
        end_pieces(connection, request);
    else if (!request_failed(request))
        send_reply(connection, HTTP_OK, "application/json", request->out.text.items,
                   request->out.text.count);
}

static struct sockaddr_in socket_address(const char *host, int port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    inet_pton(AF_INET, host, &address.sin_addr);
    return address;
}

// Of several requests that show the ticket at once, the exchange lets one through.
static bool redeem_ticket(struct mg_connection *connection, struct server *server) {
    const struct mg_request_info *info = mg_get_request_info(connection);
    if (!server->guard.has_open_ticket ||
        !guard_sees_ticket(&server->guard, info->local_uri, mg_get_header(connection, "Host"),
                           mg_get_header(connection, "Origin")) ||
        !peer_is_own_user(socket_address(info->remote_addr, info->remote_port),
                          socket_address(server->host, server->port)) ||
        !atomic_exchange(&server->guard.has_open_ticket, false))
        return false;
    mg_printf(connection, "HTTP/1.1 %d See Other\r\nLocation: /%s/\r\nContent-Length: 0\r\n%s\r\n",
              HTTP_SEE_OTHER, server->guard.token, safety_headers);
    return true;
}

static int handle(struct mg_connection *connection) {
    static const char api[] = "api/";
    const struct mg_request_info *info = mg_get_request_info(connection);
    struct server *server = info->user_data;
    if (redeem_ticket(connection, server))
        return HTTP_SEE_OTHER;
    struct request request = {.options = &server->options, .status = HTTP_OK};
    const char *path =
        guard_admit(&server->guard, info->local_uri, mg_get_header(connection, "Host"),
                    mg_get_header(connection, "Origin"), &request.error);
    if (!path)
        request.status = HTTP_FORBIDDEN;
    else if (strcmp(info->request_method, "GET") != 0 && strcmp(info->request_method, "POST") != 0)
        request_fail(&request, HTTP_WRONG_METHOD, "only GET and POST are served");
    else if (strncmp(path, api, strlen(api)) == 0)
        send_answer(connection, server, &request, path + strlen(api));
    else
        send_asset(connection, &request, path);
    if (request_failed(&request) && !request.has_sent_piece)
        send_reply(connection, request.status, "text/plain; charset=utf-8", request.error.message,
                   strlen(request.error.message));
    request_free(&request);
    return (int)request.status;
}

// Set only while the calling thread starts the server: civetweb tells the cause in no other way.
static _Thread_local struct error *start_failure;

static int note_message(const struct mg_connection *connection, const char *message) {
    (void)connection;
    // It looks for the words of Winsock's errors among the C library's, which has none.
    const char *in_use = strstr(message, ": 10048 (");
    if (start_failure && !*start_failure->message)
        error_set(start_failure, "%.*s%s", in_use ? (int)(in_use - message) : 900, message,
                  in_use ? ": the address is in use" : "");
    return 1;
}

static bool listen_on(struct server *server, struct error *error) {
    char *port = string_format("%s:%u", server->options.address, server->options.port);
    // A browser keeps six connections open, and each occupies a thread.
    const char *settings[][2] = {{"listening_ports", port},    {"num_threads", "32"},
                                 {"enable_keep_alive", "yes"}, {"keep_alive_timeout_ms", "3000"},
                                 {"tcp_nodelay", "1"},         {NULL, NULL}};
    struct mg_callbacks callbacks = {.begin_request = handle, .log_message = note_message};
    *error = (struct error){""};
    start_failure = error;
    server->context = mg_start(&callbacks, server, (const char **)settings);
    start_failure = NULL;
    free(port);
    return server->context != NULL;
}

bool server_has_page(struct error *error) {
    return page_assets[0].name ||
           error_set(error, "this weft was built without the viewer, because %s", page_absence);
}

static char *url_with(const struct server *server, const char *secret) {
    return string_format("http://%s:%d/%s/", server->host, server->port, secret);
}

struct server *server_start(const struct server_options *options, struct error *error) {
    struct server *server = memory_zeroed(1, sizeof *server);
    server->options = *options;
    if (!guard_init(&server->guard, options->address, error) ||
        !(server->readers = readers_open(options->path, error)) || !listen_on(server, error)) {
        if (server->readers)
            readers_close(server->readers);
        free(server);
        return NULL;
    }
    struct mg_server_port bound = {0};
    mg_get_server_ports(server->context, 1, &bound);
    server->host = strcmp(options->address, "0.0.0.0") == 0 ? "127.0.0.1" : options->address;
    server->port = (uint16_t)bound.port;
    server->url = url_with(server, server->guard.token);
    return server;
}

const char *server_url(const struct server *server) {
    return server->url;
}

char *server_issue_ticket(struct server *server) {
    // Publishes `host` and `port` to redeem_ticket(), whose threads began before those were set.
    server->guard.has_open_ticket = true;
    return url_with(server, server->guard.ticket);
}

// mg_stop() would keep the user waiting for two seconds.
void server_halt(struct server *server) {
    readers_interrupt(server->readers);
}

#include <stdlib.h>
#include <string.h>

struct session {
    char *text;
    char token[40];
};

static struct session *volatile current;

static void open_session(const char *request) {
    current = malloc(sizeof *current); // the leak
    current->text = strdup(request);
}

size_t handle_request(const char *request) {
    open_session(request);
    size_t length = strlen(current->text);
    free(current->text);
    return length;
}

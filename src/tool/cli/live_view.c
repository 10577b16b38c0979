#include "cli/live_view.h"

#include "base/text.h"
#include "cli/desktop.h"
#include "cli/serving.h"
#include "cli/viewer_process.h"

bool live_view_prepare(struct live_view *view, const char *path) {
    struct error error;
    if (serving_can_follow(path, &error) && viewer_process_start(&view->link, path, &error))
        return true;
    text_say("%s", error.message);
    return false;
}

void live_view_release(struct live_view *view) {
    if (view->link && !view->is_released)
        viewer_process_release(view->link);
    view->is_released = true;
}

void live_view_linger(struct live_view *view) {
    if (!view->link)
        return;
    intptr_t endings = desktop_catch_endings();
    live_view_release(view);
    text_say("the viewer goes on; Ctrl-C stops it");
    desktop_wait(endings, view->link, -1);
}

// The viewer of weft record --view. It is a process of its own, so that nothing it does can hold up
// or end the recording, and it ends when the recorder does.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Zero-initialised there is no viewer, and the last two functions do nothing.
struct live_view {
    intptr_t link; // to the viewer: a socket, or on Windows its process
    bool is_released;
};

// Call it before the recording starts. Says why if it fails.
bool live_view_prepare(struct live_view *view, const char *path);
// Lets the viewer open the file, which by now must no longer be an earlier trace.
void live_view_release(struct live_view *view);
// After the recording: waits until the user stops the viewer.
void live_view_linger(struct live_view *view);

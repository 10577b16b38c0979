// Finds the waits that lie deep inside a part of the routine that other threads of the process run
// too, as a stuck request's does, or inside a pool's task. A thread that awaits work does so close
// to its loop.
#pragma once

#include "analysis/waits/wait_points.h"

// Sets `is_in_task` in the calls of those points.
void peer_work_mark(struct wait_points *evidence);

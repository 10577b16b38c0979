// The one that Windows has. With wasi-libc's own, a report on the heap takes twice as long.
#pragma once

#include "base/windows/fnmatch.h"

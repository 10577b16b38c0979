// What elfutils' configure script would find. That script refuses to run for Windows.
#pragma once

#define HAVE_DECL_MEMRCHR 1
#define HAVE_ERR_H 1
#define HAVE_GCC_STRUCT 1
#define HAVE_STDATOMIC_H 1
#define USE_ZLIB 1
#include "system_config.h"

#include <eu-config.h>

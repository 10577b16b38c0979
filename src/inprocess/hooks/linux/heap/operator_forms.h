// C++'s new and delete, and other functions that an allocator may serve without calling malloc.
//
// None takes more than three arguments, all in registers, so one signature stands for them all.
#pragma once

#include <stdint.h>

// clang-format off
#define NEW_FORMS(X) \
    X(_Znwm) X(_ZnwmRKSt9nothrow_t) X(_ZnwmSt11align_val_t) X(_ZnwmSt11align_val_tRKSt9nothrow_t) \
    X(_Znam) X(_ZnamRKSt9nothrow_t) X(_ZnamSt11align_val_t) X(_ZnamSt11align_val_tRKSt9nothrow_t)
#define DELETE_FORMS(X) \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) \
    X(_ZdlPvSt11align_val_t) X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) \
    X(_ZdaPvSt11align_val_t) X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t) \
    X(free_sized) X(free_aligned_sized)
#define ALL_FORMS(X) NEW_FORMS(X) DELETE_FORMS(X) X(strdup) X(strndup)
// clang-format on

#define AS_NUMBER(name) FORM_##name,
enum form { ALL_FORMS(AS_NUMBER) FORMS };

typedef void *any_function(uintptr_t first, uintptr_t second, uintptr_t third);

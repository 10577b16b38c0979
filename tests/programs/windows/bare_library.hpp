// All that weft's C++ headers name of the standard library, for microsoft_abi.cpp.
#pragma once

#include <stddef.h>

extern "C" {
struct FILE;
FILE *fopen(const char *, const char *);
int fclose(FILE *);
char *fgets(char *, int, FILE *);
int snprintf(char *, size_t, const char *, ...);
char *getenv(const char *);
size_t strcspn(const char *, const char *);
}

namespace std {
class mutex;
class recursive_mutex;
class shared_timed_mutex;
class shared_mutex;
template <class Value> Value &&move(Value &);
template <class Value> void swap(Value &, Value &);
void *memcpy(void *, const void *, size_t);
} // namespace std

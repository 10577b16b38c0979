// weft doctor FILE: the symbols that are defined twice.
#pragma once

#include "output/document.h"

struct symbols_request {
    enum format format;
    bool shows_all; // also the normal overrides, and any number of rows
};

// `name` is a program, a library or a trace. Returns the exit status.
int doctor_symbols(const char *name, const struct symbols_request *request);

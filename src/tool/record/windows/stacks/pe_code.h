#pragma once

#include "record/stacks/module_code.h"
#include "symbols/pe_file.h"

// `file` ran as `path`, and must outlive `code`.
void module_code_read_pe(struct module_code *code, const struct pe_file *file, const char *path);

// The part of weft doctor that lists USDT probes.
#pragma once

#include "linking/linked_file.h"
#include "output/document.h"

void doctor_put_probes(struct document *out, const struct file_list *files);

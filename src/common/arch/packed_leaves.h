// What arch_pack_leaves() in leaves.h of each processor gives. It is a shortcut, and may decline.
//
// It takes some of the first events, as long as begins and ends alternate and each comes less than
// 128 ns after the one before, which for the first is at index -1. It writes those differences, a
// byte each.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct packed_leaves {
    size_t zones;
    int64_t total_ns;
};

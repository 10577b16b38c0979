// As in x86_64/old_libc.h. This port is younger than all those changes.
#pragma once

#define ARCH_IF_OLD_LIBC(...)

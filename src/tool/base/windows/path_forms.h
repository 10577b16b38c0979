// Windows spells one path in several ways.
#pragma once

// Without \\?\ in front, and with forward slashes, which Windows takes too. To be freed.
char *path_with_slashes(const char *given);

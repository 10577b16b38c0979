#pragma once

// For after a time in which the hooks were passed by.
__attribute__((visibility("hidden"))) void locks_forget_owners(void);

// What another process says of itself.
#pragma once

#include "record/tasks/tasks.h"

#include <windows.h>

// To be freed. NULL if the process has ended, is too young, or is closed to this user.
char *process_command(HANDLE process);
// Tells the registry its name, its first thread and its command, or for NULL its program's path.
void process_describe(struct tasks *tasks, HANDLE handle, const char *command);

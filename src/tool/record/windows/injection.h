// Puts the hooks' DLL into the program, which passes it on to its children.
#pragma once

#include "record/session_state.h"

#include <windows.h>

// The DLL's path, to be freed; or NULL. It lies in ..\lib\weft from weft.exe, or beside that.
wchar_t *injection_find_library(const wchar_t *name, struct error *error);
// `child` has not run yet. If the DLL cannot enter it, the user is told why.
void injection_make(struct session *session, const PROCESS_INFORMATION *child,
                    const wchar_t *library);

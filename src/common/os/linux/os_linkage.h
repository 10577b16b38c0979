// Attributes that depend on the object format. Every folder under os/ has this file.
#pragma once

// A definition that gives way to the program's own.
#define OS_WEAK __attribute__((weak))

// Attributes that depend on the object format.
#pragma once

// PE has no weak definition that a library could offer or export.
#define OS_WEAK

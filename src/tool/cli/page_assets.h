// The page of an HTML export. The build generates the definitions: see cmake/Engine.cmake.
#pragma once

// The head of the page, with its script, style and engine, up to where the trace goes.
extern const char export_page[];
// Why that is "", or else "".
extern const char export_page_absence[];

// Sections of one pointer each, by which a module is asked for a thing without an export.
#pragma once

#define SECTION_OF_RENDEZVOUS ".weft"
#define SECTION_OF_ATTACHMENT ".wefta" // to a `struct wire_attachment`
// To a thread's routine. With an argument it joins the recording that has invited it, and patches
// the import tables. With NULL it puts those back. Returns whether the hooks are in.
#define SECTION_OF_CONTROL ".weftc"

// The builds of executables and libraries that a recording has seen, shared by all its processes.
//
// A module lasts as long as the recording. Its file stays open while anyone holds a reference,
// and for a while after, so that a program that runs again and again is read once.
// Safe to call from any thread.
#pragma once

#include "base/map.h"
#include "record/stacks/code_mapping.h"
#include "record/stacks/generated_code.h"
#include "record/stacks/module_code.h"
#include "record/stacks/script_file.h"
#include "symbols/fingerprint.h"
#include "symbols/symbolizer.h"

struct modules;
struct module_contents;
struct module_file;

enum module_kind {
    MODULE_KERNEL,
    MODULE_GENERATED,   // code in anonymous memory: see modules_generated()
    MODULE_UNMAPPED,    // an address at which no code is known
    MODULE_LEFT_OUT,    // stands for the outer frames of a stack that was too deep
    MODULE_NOT_SAMPLED, // stands for the frames of a thread that ended without a sample
    MODULE_OWN_COST,    // stands for the frames of weft's hooks in a sample
    MODULE_SCRIPT,      // a file of an interpreter's: see modules_script()
    MODULE_FILE,
    MODULE_WEFT, // one of the libraries that weft loads into the program
};

struct module {
    enum module_kind kind;
    uint32_t number;              // from 0, in order of discovery
    enum trace_language language; // of a script
    uint32_t pid;                 // that generated the code, or 0
    char *path;
    struct build_id build_id;
    struct generated_code *generated; // of that kind of module, and else NULL
    struct script_file *script;       // likewise

    // For stacks.c, under its lock.
    uint32_t trace_id; // 0 until a stack goes through it
    struct map locations_by_offset;
    // For naming.c.
    bool reported_unreadable, reported_refusal, has_fingerprint;
    // For modules.c.
    struct modules *owner;
    uint32_t references;
    struct module_contents *contents; // NULL while it is closed
};

struct modules *modules_create(void);
void modules_destroy(struct modules *modules);
// Has `announce` called on opening each module whose symbols may not last. Before any is acquired.
void modules_announce_to(struct modules *modules, void (*announce)(void *context, struct module *),
                         void *context);

// A reference to the module of that mapping. Never NULL: an unreadable one describes no code.
struct module *modules_acquire(struct modules *modules, const struct code_mapping *mapping);
// The one module of a kind that has no file. It needs no reference.
struct module *modules_fileless(struct modules *modules, enum module_kind kind);
// The module of the code that the process generates, which needs no reference either.
struct module *modules_generated(struct modules *modules, uint32_t pid);
// Likewise for a script's file.
struct module *modules_script(struct modules *modules, enum trace_language language,
                              const char *path);
// The process has ended or has another image, so what that pid generates next is another module.
void modules_forget_generated(struct modules *modules, uint32_t pid);

// Anonymous memory of any process that holds weft's patches, and so no generated code.
void modules_add_own_code(struct modules *modules, uint64_t start, uint64_t size);
bool modules_is_own_code(struct modules *modules, uint64_t address);
// NULL past the last.
struct module *modules_by_number(struct modules *modules, uint32_t number);

// Takes a reference, unless the module has been closed.
bool module_retain_if_open(struct module *module);
// These need a reference, and what they return lives as long as that.
void module_retain(struct module *module);
void module_release(struct module *module);
// What the module's own symbols call the byte at that offset of its file.
uint64_t module_offset_of(const struct module *module, uint64_t file_offset);
const struct module_code *module_code(struct module *module);
// NULL if there is no file to read. Slow at first, and for one thread only.
struct symbolizer *module_symbolizer(struct module *module);
// Has the next call of that read them anew.
void module_forget_symbols(struct module *module);
// NULL if it has none.
const struct module_file *module_file(const struct module *module);
// Empty if its build id is enough to find its symbols later. Slow, and for the same thread.
struct fingerprint module_fingerprint(struct module *module);

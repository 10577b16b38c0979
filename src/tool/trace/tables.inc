// Every table of rows, declared once. docs/extending.md walks through a new one.
//
//   TABLE(constant, number, name, struct, defaults, fields)
//
// rows.h makes the constant and the struct of this, and schema.c the schema, by which rows are
// written, read and cut. Whoever includes this file defines TABLE and FIELD.
//
// Numbers, codings and the order of fields are the file format. To add a field, append it: older
// traces read it as 0 or "".
//
// Code that serves every table goes by these names of fields:
//   dur_ns      the event lasts that long
//   ended       0 if it lasts beyond that
//   end_thread  on which it ended
//   site        gives the event its name
//   depth       among the thread's events of this table around it

// clang-format off

// Fields. A DELTA is stored as the difference from the previous row, which suits values that
// change slowly. An ID refers to a row of a table of definitions, or is 0.
#define NUMBER(type, name)     FIELD(type, name, .coding = FIELD_NUMBER)
#define NUMBER_OR_NONE(type, name) FIELD(type, name, .coding = FIELD_NUMBER, .is_optional = true)
#define DELTA(type, name)      FIELD(type, name, .coding = FIELD_DELTA)
#define REAL(name)             FIELD(double, name, .coding = FIELD_REAL)
#define STRING(name)           FIELD(const char *, name, .coding = FIELD_TEXT)
#define PACKED_STRING(name)    FIELD(packed_text, name, .coding = FIELD_TEXT)
#define STRING_OR_NONE(name)   FIELD(const char *, name, .coding = FIELD_TEXT, .is_optional = true)
#define ID(table, name)        FIELD(uint32_t, name, .coding = FIELD_NUMBER, .refers_to = (table))
#define DELTA_ID(table, name)  FIELD(uint32_t, name, .coding = FIELD_DELTA, .refers_to = (table))
#define EVENT                  DELTA(int64_t, time_ns) DELTA_ID(TRACE_THREADS, thread)

// Defaults. A table that does not ask for one has a view written by hand there, or none.
#define IN_SQL(text) .purpose = (text),   // a table of its fields; `weft help query` shows the text
#define IN_VIEWER    .has_lane = true,    // a lane on each thread; needs an SQL table of its name
#define IN_EXPORTS   .is_exported = true, // events in the formats that have a time axis
#define NO_DEFAULTS

// Definitions, numbered below 32, which the reader keeps in memory. A later row replaces one with
// the same id.

// Facts about the recording. Keys: "command", "started" (ISO 8601), "version", "system", "cpus",
// "sample_hz", "heap", "attached" (the pid), and "note", the one that may repeat: a line that the
// user should see.
TABLE(TRACE_INFO, 1, info, trace_info, NO_DEFAULTS,
    STRING(key)
    STRING(value))

TABLE(TRACE_PROCESSES, 2, processes, trace_process, NO_DEFAULTS,
    DELTA(uint32_t, id)
    DELTA(uint32_t, pid)
    DELTA_ID(TRACE_PROCESSES, parent) // the process that forked it, or the image that it replaced
    NUMBER(uint32_t, ending)          // enum trace_ending
    NUMBER(uint32_t, status)
    DELTA(int64_t, start_ns)
    DELTA(int64_t, end_ns)            // the reader sets the end of the trace for one still running
    STRING(command)
    STRING(untraced)                  // why the runtime could not be loaded into it, or ""
    STRING(blind_spot)                // why the heap hooks in it miss allocations, or ""
    STRING(unscanned)                 // why the scan for leaks that it asked for failed, or ""
    NUMBER(int64_t, paused_ns)        // for that scan, or 0
    NUMBER(int64_t, resumed_ns)       // waits in between are read as preempted
    ID(TRACE_HOSTS, host)             // or 0 if unknown
    STRING(labels))                   // in a merge, those that not all its parts have, a line each

TABLE(TRACE_THREADS, 3, threads, trace_thread, NO_DEFAULTS,
    DELTA(uint32_t, id)
    DELTA_ID(TRACE_PROCESSES, process)
    DELTA(uint32_t, tid)
    NUMBER(uint32_t, ended)    // 0 if it outlived the recording
    DELTA(int64_t, start_ns)
    DELTA(int64_t, end_ns)     // the reader sets the end of the trace unless `ended`
    STRING(name)
    NUMBER(uint32_t, is_fiber) // it has zones and no tid. One fiber after another may use it.
    // With `is_fiber`: it is no fiber, but has that thread's GL debug groups.
    DELTA_ID(TRACE_THREADS, groups_of))

// Several sites may share a name. Reports group by name.
TABLE(TRACE_SITES, 4, sites, trace_site, NO_DEFAULTS,
    DELTA(uint32_t, id)
    NUMBER(uint32_t, line)
    NUMBER(uint32_t, color)              // 0xRRGGBB, or 0 for none
    PACKED_STRING(name)
    PACKED_STRING(file)
    PACKED_STRING(function)
    DELTA_ID(TRACE_LOCATIONS, location)) // of the function, if the site has its name from symbols

TABLE(TRACE_MODULES, 5, modules, trace_module, NO_DEFAULTS,
    DELTA(uint32_t, id)
    STRING(path)         // or "[vdso]", "[kernel]" and the like
    STRING(build_id)     // in hexadecimal, or ""
    STRING(fingerprint)  // see symbols/fingerprint.h; "" if the build id is enough
    // Of the process that generated the code, or 0 for a file. Each program image has a module of
    // its own for that, since one address may mean other code in the next.
    NUMBER(uint32_t, pid)
    // enum trace_language, if the module is a script's file.
    NUMBER(uint32_t, language))

TABLE(TRACE_LOCATIONS, 6, locations, trace_location, NO_DEFAULTS,
    DELTA(uint32_t, id)
    ID(TRACE_MODULES, module)
    NUMBER(uint64_t, offset)) // as the module's own symbols count it; in a caller, inside the call

TABLE(TRACE_STACKS, 7, stacks, trace_stack, NO_DEFAULTS,
    DELTA(uint32_t, id)
    DELTA_ID(TRACE_STACKS, caller) // a smaller id, or 0 at the outermost frame
    ID(TRACE_LOCATIONS, location))

// One source-level frame of a location. A location's rows are adjacent, innermost first, and a
// row of depth 0 replaces all that earlier rows said of it.
TABLE(TRACE_SYMBOLS, 8, symbols, trace_symbol, NO_DEFAULTS,
    DELTA_ID(TRACE_LOCATIONS, location)
    NUMBER(uint32_t, depth)
    NUMBER(uint32_t, inlined) // 1 in all but the location's last row
    NUMBER(uint32_t, line)
    STRING(function)          // demangled; "module+0xoffset" of its start where it has no name
    STRING(file))

// Where blocks of memory come from. Its addresses are its own, so pools may overlap.
TABLE(TRACE_POOLS, 9, pools, trace_pool, NO_DEFAULTS,
    DELTA(uint32_t, id)
    NUMBER(uint32_t, kind) // enum trace_pool_kind
    // If not 0, a block was kept with chance 1 - exp(-size / sample_bytes).
    NUMBER(uint64_t, sample_bytes)
    STRING(name))

// A machine during one boot, and what its clocks read at the trace's time 0.
TABLE(TRACE_HOSTS, 10, hosts, trace_host,
      IN_SQL("the machine, and the time of day at which the trace starts"),
    DELTA(uint32_t, id)
    STRING(name)
    STRING_OR_NONE(boot_id)
    NUMBER(int64_t, wall_ns)       // since 1970
    NUMBER(int64_t, monotonic_ns)  // lines up the traces of one boot exactly
    // In a merge: how it was lined up with the first host, by how much its events were moved from
    // where its wall clock had them, and how far that may be off, if that is known.
    STRING_OR_NONE(aligned_by)
    DELTA(int64_t, correction_ns)
    NUMBER_OR_NONE(int64_t, uncertainty_ns))

// The machine code of a function that samples fell in. See function_code.h.
TABLE(TRACE_CODE, 11, code, trace_code, NO_DEFAULTS,
    DELTA(uint32_t, id)
    ID(TRACE_MODULES, module)
    NUMBER(uint64_t, start)
    NUMBER(uint32_t, size)
    NUMBER(uint32_t, machine) // enum code_machine
    STRING(bytes)
    STRING(sources))

// Events, numbered from 32 to 127, which the reader streams. Their fields start with EVENT.

// The thread was on a CPU.
TABLE(TRACE_SAMPLES, 32, samples, trace_sample, IN_EXPORTS,
    EVENT
    ID(TRACE_STACKS, stack)
    NUMBER(uint32_t, complete)  // 1 if unwinding reached the thread's entry
    NUMBER(uint32_t, in_kernel) // 1 if the thread was in the kernel
    DELTA(int64_t, weight_ns)   // the CPU time that the sample stands for, which may be none
    NUMBER(uint32_t, by_timer)  // 1 if the program took it of itself, for want of perf events
    NUMBER(uint32_t, cpu_plus_1) // 0 if unknown
    ID(TRACE_SITES, event)      // what was counted to take it, such as page faults; 0 for time
    DELTA(int64_t, event_count)) // how many of those it stands for

// CPU time in the kernel that the user may not sample, since the thread's previous such row.
TABLE(TRACE_UNSAMPLED_TIME, 33, unsampled_time, trace_unsampled_time,
      IN_SQL("CPU time in the kernel that could not be sampled") IN_EXPORTS,
    EVENT
    NUMBER(int64_t, kernel_ns))

// Ends one frame of the site's name in the thread's process, and starts the next.
TABLE(TRACE_FRAME_MARKS, 34, frame_marks, trace_frame_mark, IN_EXPORTS,
    EVENT
    ID(TRACE_SITES, site)
    // enum trace_step: a first one only starts a frame, and a last one only ends it
    NUMBER(uint32_t, step))

TABLE(TRACE_COUNTERS, 35, counters, trace_counter, IN_EXPORTS,
    EVENT
    ID(TRACE_SITES, site)
    REAL(value))

TABLE(TRACE_MESSAGES, 36, messages, trace_message,
      IN_SQL("what the program logged") IN_VIEWER IN_EXPORTS,
    EVENT
    STRING(text)
    ID(TRACE_STACKS, stack)  // 0 unless it was asked for
    STRING_OR_NONE(severity) // "trace", "debug", "info", "warning", "error" or "fatal"
    STRING_OR_NONE(file)     // of the script that logged it
    NUMBER_OR_NONE(uint32_t, line))

// The thread waited for the recorder to make room: weft's time, not the program's.
TABLE(TRACE_STALLS, 37, stalls, trace_stall, IN_EXPORTS,
    EVENT
    ID(TRACE_SITES, site) // of the innermost open zone, or 0
    NUMBER(int64_t, dur_ns))

// Something that was dropped or had to be mended. docs/guarantees.md lists the kinds. Its thread
// is 0 if unknown.
TABLE(TRACE_LOSSES, 38, losses, trace_loss, IN_EXPORTS,
    EVENT
    NUMBER(uint64_t, count)
    STRING(kind))

// The thread was off the CPU. Its first row is the time from its creation to its first turn.
TABLE(TRACE_WAITS, 39, waits, trace_wait, IN_EXPORTS,
    EVENT
    NUMBER(uint32_t, preempted)    // 1 if it could have run all the while, 0 if it blocked
    NUMBER(int64_t, dur_ns)
    NUMBER(uint32_t, ended)        // 0 if it was still waiting when the recording ended
    NUMBER(uint32_t, cpu)          // on which it went on, if `ended`
    ID(TRACE_STACKS, stack)        // at which it blocked, or 0
    NUMBER(uint32_t, complete)     // 1 if that stack reaches the thread's entry
    DELTA_ID(TRACE_THREADS, waker) // the thread that ended the wait or made the thread, or 0
    NUMBER(uint32_t, origin)       // enum trace_wait_origin
    // 1 in both rows of a stretch whose wake-up is known: blocked until then, and preempted after.
    // Their `ended` and `cpu` are those of the whole stretch.
    NUMBER(uint32_t, woken)
    // As in the blocking call around it, from which the reader fills them in.
    NUMBER(uint32_t, kind)
    ID(TRACE_SITES, target)
    DELTA(uint64_t, object)
    DELTA(uint64_t, also))

// The thread found a lock taken.
TABLE(TRACE_LOCK_WAITS, 40, lock_waits, trace_lock_wait, IN_EXPORTS,
    EVENT
    ID(TRACE_STACKS, stack)
    DELTA(uint64_t, lock)          // its address in the thread's process
    NUMBER(int64_t, dur_ns)
    NUMBER(uint32_t, acquired)     // 0 if it gave up, or was still waiting at the end
    ID(TRACE_SITES, site)          // the lock's name, or 0
    DELTA_ID(TRACE_THREADS, owner) // the thread that had the lock at the start, or 0
    ID(TRACE_STACKS, taken_at))    // a stack of the one call with which that thread took it, or 0

// The thread released a lock that others may have been waiting for.
TABLE(TRACE_LOCK_RELEASES, 41, lock_releases, trace_lock_release, IN_EXPORTS,
    EVENT
    ID(TRACE_STACKS, stack)
    DELTA(uint64_t, lock)
    ID(TRACE_STACKS, taken_at))

// A call of libc that may have blocked. The reader gives what it knows to the waits within it. Joins,
// barriers and the reaping of children have rows even if they did not block.
TABLE(TRACE_BLOCKING_CALLS, 42, blocking_calls, trace_blocking_call, IN_EXPORTS,
    EVENT
    ID(TRACE_STACKS, stack)
    NUMBER(int64_t, dur_ns)
    NUMBER(uint32_t, complete)
    NUMBER(int64_t, timeout_ns) // if it ran into one, and else 0
    NUMBER(uint32_t, kind)      // enum trace_wait_kind
    ID(TRACE_SITES, target)     // the path, the address or the variable; or 0
    DELTA(uint64_t, object)     // whose wake would end it, or 0: see wait_objects.h
    DELTA(uint64_t, also)       // another such, as the mutex of a condition variable
    NUMBER(uint32_t, moves_bytes)) // 1 if it is among the `io_calls` too

// The thread did something that ends a wait for the object, if there is one.
TABLE(TRACE_WAKES, 43, wakes, trace_wake,
      IN_SQL("releases, signals and the like, which may have ended a wait") IN_EXPORTS,
    EVENT
    DELTA(uint64_t, object)
    NUMBER(uint32_t, role)   // enum trace_wake_role
    ID(TRACE_STACKS, stack)) // only for futexes and semaphores

// A read, write or sync. One that moves bytes is a wake too, of its channel's other side.
TABLE(TRACE_IO_CALLS, 44, io_calls, trace_io_call, IN_VIEWER IN_EXPORTS,
    EVENT
    ID(TRACE_SITES, site)       // the path or the address
    NUMBER(int64_t, dur_ns)
    NUMBER(uint32_t, kind)      // enum trace_wait_kind
    NUMBER(uint32_t, operation) // enum trace_io_operation
    NUMBER(uint64_t, bytes)
    DELTA(uint64_t, channel))   // the object for which its reader waits, or 0

// A call into a library. A thread's rows come in the order in which its calls ended. The site's
// `function` is the signature, by which wire/call_values.h unpacks the arguments and the result.
TABLE(TRACE_CALLS, 48, calls, trace_call, IN_VIEWER IN_EXPORTS,
    EVENT
    ID(TRACE_SITES, site)
    NUMBER(int64_t, dur_ns)
    NUMBER(int64_t, inner_ns) // in the calls that it made
    NUMBER(uint32_t, depth)   // among the thread's calls
    NUMBER(uint32_t, ended)   // 0 if it did not return
    ID(TRACE_STACKS, stack)   // 0 unless it was asked for
    STRING(arguments)
    STRING(result))

// What the GPU spent on some commands. Its thread submitted them, or read the times back. Rows come in the order in
// which the zones ended.
TABLE(TRACE_GPU_ZONES, 49, gpu_zones, trace_gpu_zone, IN_EXPORTS,
    EVENT
    NUMBER(uint32_t, context) // a queue of commands, such as a GL context; from 1, unique in the trace
    ID(TRACE_SITES, site)
    NUMBER(uint32_t, kind)    // enum trace_gpu_kind
    NUMBER(uint32_t, depth)
    NUMBER(int64_t, dur_ns)
    NUMBER(uint32_t, api)     // enum trace_gpu_api
    // Its name is the queue's, its function the device's, and its file not empty if that is the CPU.
    ID(TRACE_SITES, device)
    NUMBER(uint32_t, has_submit) // 1 if the call is known that submitted it, on the row's thread
    NUMBER(int64_t, queued_ns))  // from the start of that call to the zone's

// The thread mapped the code of a file.
TABLE(TRACE_LOADS, 50, loads, trace_load,
      IN_SQL("each executable and library as it was mapped, while sampling") IN_EXPORTS,
    EVENT
    STRING(path))

// The thread ran a fiber, whose zones have `fiber` as their thread.
TABLE(TRACE_FIBER_RUNS, 56, fiber_runs, trace_fiber_run,
      IN_SQL("when a thread ran a fiber") IN_EXPORTS,
    EVENT
    DELTA_ID(TRACE_THREADS, fiber)
    NUMBER(int64_t, dur_ns)
    DELTA(uint64_t, id)         // the program's
    NUMBER(uint32_t, is_first)) // of that fiber, on a track that others may have had

// Spans may overlap. Its thread began it. Rows come in the order in which they ended.
TABLE(TRACE_SPANS, 57, spans, trace_span,
      IN_SQL("work that may end on another thread than it began on") IN_EXPORTS,
    EVENT
    ID(TRACE_SITES, site)
    NUMBER(int64_t, dur_ns)
    DELTA(uint64_t, id)
    NUMBER(uint32_t, ended)
    DELTA_ID(TRACE_THREADS, end_thread) // 0 unless `ended`
    STRING_OR_NONE(text))

// The steps of one name and id make a flow, in any process, until it ends or begins again.
TABLE(TRACE_FLOW_STEPS, 58, flow_steps, trace_flow_step, NO_DEFAULTS,
    EVENT
    ID(TRACE_SITES, site)
    DELTA(uint64_t, id)
    NUMBER(uint32_t, step)          // enum trace_step
    DELTA_ID(TRACE_THREADS, fiber)) // that the thread was running, or 0

// The resident size of the thread's process. The parts from `blocks_bytes` to `other_bytes` add up
// to it.
TABLE(TRACE_MEMORY, 59, memory, trace_memory,
      IN_SQL("each process's resident size, in parts that add up to it"),
    EVENT
    DELTA(int64_t, resident_bytes)
    DELTA(int64_t, blocks_bytes)    // of live blocks that were recorded
    DELTA(int64_t, allocator_bytes) // the rest of the allocator's mappings
    DELTA(int64_t, mappings_bytes)
    DELTA(int64_t, stacks_bytes)
    DELTA(int64_t, variables_bytes) // and whatever else was written to in a file's private mapping
    DELTA(int64_t, files_bytes)
    DELTA(int64_t, shared_bytes)
    DELTA(int64_t, weft_bytes)
    DELTA(int64_t, other_bytes)     // anonymous memory that was not found
    DELTA(int64_t, swapped_bytes)
    NUMBER(uint32_t, known_blocks)) // enum trace_known_blocks

// A sample of the thread's page faults.
TABLE(TRACE_PAGE_FAULTS, 60, page_faults, trace_page_fault,
      IN_SQL("samples of page faults, with their stacks") IN_EXPORTS,
    EVENT
    ID(TRACE_STACKS, stack)
    NUMBER(uint32_t, count)) // how many it stands for

// A thumbnail of what the program drew.
TABLE(TRACE_FRAME_IMAGES, 61, frame_images, trace_frame_image, IN_EXPORTS,
    EVENT
    NUMBER(uint32_t, frames_ago) // 0 if it shows the frame in which it was sent
    NUMBER(uint32_t, width)
    NUMBER(uint32_t, height)
    STRING(png))                 // in base64

// So many of the site's event happened on the thread since its previous row of that on the same CPU.
TABLE(TRACE_EVENT_COUNTS, 62, event_counts, trace_event_count,
      IN_SQL("samples of the processor's and the kernel's counters") IN_EXPORTS,
    EVENT
    ID(TRACE_SITES, site)
    ID(TRACE_STACKS, stack) // only the innermost frame, or 0
    NUMBER(int64_t, count))

#undef NUMBER
#undef NUMBER_OR_NONE
#undef DELTA
#undef REAL
#undef STRING
#undef STRING_OR_NONE
#undef ID
#undef DELTA_ID
#undef EVENT
#undef IN_SQL
#undef IN_VIEWER
#undef IN_EXPORTS
#undef NO_DEFAULTS
#undef TABLE
#undef FIELD

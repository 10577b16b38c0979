"""Which tests `make test` runs, and against which build. `make test-slow` runs more."""
import re

# These take from several seconds to a minute each, and a quicker test covers the same code.
LONG = re.compile("|".join([
    r"test_view.py::test_the_build_goes_on", r"test_everything.py::test_(node|glmark2|make)",
    r"test_windows_runtime.py::test_(many_threads_end|a_marked_plugin_really)",
    r"test_windows_hooks.py::test_(gl_is_seen|an_odd_driver|children_get|the_heap_of_wines)",
    r"test_windows_record.py::test_(unicode_paths|children_are_recorded)",
    r"test_windows_sampling.py::test_(builds_that_take_turns|the_unwinder_finds)",
    r"test_footprint.py::test_every_source_under", r"test_lua.py::test_the_interpreter_runs.*hooks",
    r"test_python.py::test_the_interpreter_runs.*plain", r"test_signals.py::test_a_10_khz",
    r"test_threads.py::test_many_short_threads", r"test_start.py::test_hooks_that_were_linked",
    r"test_probes.py::test_uprobes_serve_a_static", r"test_attach_hooks.py::test_rounds_of",
    r"test_packages.py::test_fetch_content", r"test_protocol_model.py::test_each_safeguard",
    r"test_flight.py::test_ids_of_threads", r"test_calls.py::test_real_programs_run",
    r"test_help.py::test_the_help_leaves_out",
]))

# Under AddressSanitizer `make test` runs those that feed the tool files and requests.
PARSING = re.compile(r"test_(cut|export|fixtures|fuzz_corpus|import|import_pprof|query"
                     r"|sql_functions|trace_file|unit|view_answers|view_requests).py::")
RACES = re.compile(r"test_(view|view_answers|threads|async|flight|leaks|sql_groups).py::")


def is_chosen_when_sanitized(test_id, finds_races, is_slow_run):
    if finds_races:
        return bool(RACES.search(test_id))
    return is_slow_run or bool(PARSING.search(test_id))

"""Which tests run against the sanitizers' builds. `make test-slow` runs more than `make test`."""
import re

# Under ThreadSanitizer. Between them these start each of weft's threads, within a minute.
FEW_RACES = re.compile("|".join([
    r"test_view.py::test_(only_the_page|the_browser|a_slow_question|follows_a_file|record_view)",
    r"test_threads.py::test_(main_returns|pthread_exit|system_names)",
    r"test_async.py::test_(zones_follow_a_fiber|spans_end)",
    r"test_flight.py::test_(a_signal_saves|a_crash_of_a_child)",
    r"test_leaks.py::test_(an_exit_after_the_first_thread|a_forked_child)",
]))
ALL_RACES = re.compile(r"test_(view|threads|async|flight|leaks).py::")

# Under AddressSanitizer these take long, and mostly test the code inside the program.
SLOW_WHEN_SANITIZED = re.compile(
    r"test_(attach|attach_hooks|attach_tree|calls|cpu_books|everything|footprint|gl|guides|idle"
    r"|kernel_limits|leaks|oddities|overload|processes|remote|signals|start|threads|vulkan|why"
    r"|windows_symbols)"
    r".py::|::test_the_interpreter_runs_unchanged")


def is_chosen(test_id, finds_races, is_slow_run):
    if finds_races:
        return bool((ALL_RACES if is_slow_run else FEW_RACES).search(test_id))
    return is_slow_run or not SLOW_WHEN_SANITIZED.search(test_id) or bool(FEW_RACES.search(test_id))

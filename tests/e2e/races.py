"""Which tests run against the ThreadSanitizer build: those of the recorder and the server."""
import re

# For `make test`: between them they start each of weft's threads, within a minute.
QUICK = re.compile("|".join([
    r"test_view.py::test_(only_the_page|the_browser|a_slow_question|follows_a_file|record_view)",
    r"test_threads.py::test_(main_returns|pthread_exit|system_names)",
    r"test_async.py::test_(zones_follow_a_fiber|spans_end)",
    r"test_flight.py::test_(a_signal_saves|a_crash_of_a_child)",
    r"test_leaks.py::test_(an_exit_after_the_first_thread|a_forked_child)",
]))
# For `make test-slow`.
ALL = re.compile(r"test_(view|threads|async|flight|leaks).py::")


def is_chosen(test_id, is_slow_run):
    return bool((ALL if is_slow_run else QUICK).search(test_id))

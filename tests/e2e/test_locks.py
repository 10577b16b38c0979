"""Who waited for a lock, who held it, and where."""
import shutil

import pytest

from harness import BUILD, run
from sampling import MS, as_root_and_user, needs_perf


def contend(weft, *arguments, options=("--locks", "--no-sample"), **run_options):
    program = weft.compile("contended_locks.cpp", "-std=c++17")
    return weft.record_unchanged(program, *arguments, options=options, **run_options)


def functions(trace, stack):
    return " < ".join(name for (name,) in trace.rows(
        f"SELECT function FROM stacks WHERE stack = {stack} ORDER BY depth"))


def longest_wait(trace):
    return trace.query("SELECT * FROM lock_waits ORDER BY dur_ns DESC LIMIT 1")[0]


def main_thread(trace):
    return trace.value("SELECT thread FROM threads JOIN processes USING (process) WHERE tid = pid")


@pytest.mark.parametrize("kind, releaser", [("mutex", "give_back"), ("rwlock", "give_back"),
                                            ("own", "give_back"), ("condition", "await_notice")])
def test_a_wait_names_the_holder_and_both_stacks(weft, kind, releaser):
    trace = contend(weft, kind, options=[] if kind == "own" else ["--locks"])
    wait = longest_wait(trace)
    assert wait["dur_ns"] > 100 * MS and wait["acquired"]
    assert wait["holder"] == main_thread(trace) != wait["thread"]
    assert "want<" in functions(trace, wait["stack"])
    assert releaser in functions(trace, wait["holder_stack"])
    assert "take<" in functions(trace, wait["taken_at"])
    assert wait["name"] == {"own": "own", "rwlock": "main::shared"}.get(kind, "main::mutex")
    assert releaser in trace.report("locks")


@pytest.mark.parametrize("kind, strip, name", [
    ("member", "-g", "main::account+0x10"), ("local", "-g", None), ("mutex", "-s", None)])
def test_a_lock_is_named_by_the_variable_that_holds_it(weft, kind, strip, name):
    program = weft.folder / "stripped"
    run(["strip", strip, "-o", program, weft.compile("contended_locks.cpp", "-std=c++17")])
    trace = weft.record(program, kind, options=["--locks", "--no-sample"])
    wait = longest_wait(trace)
    assert wait["name"] == name
    assert trace.report_json("locks")["locks"][0]["name"] == (name or hex(wait["lock"]))


def test_any_number_of_threads_may_wait_for_one_lock(weft):
    trace = contend(weft, "mutex", 300)
    lock = trace.report_json("locks")["locks"][0]
    assert lock["threads"] == 300 and lock["total_ns"] > 300 * 100 * MS
    assert trace.losses() == {}


@pytest.mark.parametrize("kind, least_ms", [("timeout", 15), ("stuck", 100)])
def test_a_wait_that_never_gets_the_lock_still_names_the_holder(weft, kind, least_ms):
    trace = contend(weft, kind)
    wait = longest_wait(trace)
    assert wait["dur_ns"] > least_ms * MS and not wait["acquired"]
    assert wait["holder"] == main_thread(trace) and "take<" in functions(trace, wait["taken_at"])


def test_a_free_lock_leaves_nothing_in_the_trace(weft):
    trace = contend(weft, "free")
    assert trace.value("SELECT count(*) FROM lock_waits") == 0 and trace.path.stat().st_size < 4000
    assert "No thread found a lock taken" in trace.report("locks")


@needs_perf
@as_root_and_user
def test_errors_and_odd_kinds_of_lock_behave_as_without_weft(weft, user):
    trace = contend(weft, "odd", options=["--locks", "--waits", "--heap"], prefix=user, timeout=20)
    assert len(set(trace.result.stdout.split())) >= 7


@needs_perf
@as_root_and_user
def test_the_reports_find_the_fsync_under_the_examples_lock(weft, user):
    if run(["stat", "-fc", "%T", weft.folder]).stdout.strip() in ("tmpfs", "ramfs"):
        pytest.skip("fsync does not block in the temporary folder")
    server = shutil.copy(BUILD / "examples" / "journal_server", weft.folder)
    trace = weft.record_unchanged(server, options=["--locks", "--waits"], prefix=user)
    assert trace.zone_counts() == {"request": 8000}
    holders = trace.report_json("locks")["details"][0]["holders"]
    [culprit] = [row for row in holders if (row["calls"] or "").startswith("sync_and_unlock")]
    assert culprit["calls"].startswith("sync_and_unlock < append_to_journal < serve")
    assert culprit["taken_in"].startswith("append_to_journal (journal_server.c:")
    assert culprit["total_ns"] > 2 * MS and culprit["thread"]
    waits = trace.report_json("waits")
    places = [(row["call"], row["function"], row["zone"]) for row in waits["blocked"]]
    assert ("read", "serve") in [(row["call"], row["function"]) for row in waits["idle"]]
    assert ("read", "serve", None) not in places
    assert ("fsync", "sync_and_unlock", "request") in places
    assert ("pthread_mutex_lock", "append_to_journal", "request") in places


def test_a_mutex_of_the_cpp_library_is_charged_to_the_programs_function(weft):
    trace = weft.record(weft.compile("std_threads.cpp"), options=["--waits", "--locks"])
    callers = {place["function"] for place in trace.report_json("waits")["blocked"]}
    assert "update_table" in " ".join(filter(None, callers))
    assert "__gthread" not in trace.report("locks")

"""Threads that are blocked for good have their stacks and locks, and a cycle is named."""
import contextlib
import signal
import subprocess
from pathlib import Path

import pytest

import test_attach
from harness import (AS_ORDINARY_USER, PROGRAMS, columns, finish, needs, needs_root, start,
                     wait_until)
from sampling import as_root_and_user, needs_perf
from scripts import line_of

pytestmark = [test_attach.pytestmark, needs_perf]
SOURCE = PROGRAMS / "hung.c"
CYCLE = {("debit", "ledger", "credit", "debit", line_of(SOURCE, "wants the ledger")),
         ("credit", "accounts", "debit", "credit", line_of(SOURCE, "wants the accounts"))}


@contextlib.contextmanager
def hung(weft, *arguments, prefix=()):
    program = start([*prefix, weft.compile("hung.c", link=None), *arguments],
                    stdin=subprocess.PIPE)
    program.stdout.readline()
    try:
        yield program
    finally:
        assert finish(program, "").returncode == 0


def attach(weft, pid, prefix=()):
    trace = weft.new_trace()
    weft.run("record", "-o", trace.path, "-p", pid, "--duration", "200ms", prefix=prefix)
    return trace


def deadlocked(trace, report="summary", *options):
    names = dict(trace.rows("SELECT thread, name FROM threads"))
    return {(names[row["thread"]], row["name"], names[row["holder"]], row["function"], row["line"])
            for row in trace.report_json(report, *options)["deadlocks"]}


def switches_of(pid):
    return [line for status in sorted(Path(f"/proc/{pid}/task").glob("*/status"))
            if status.parent.name != str(pid)  # which may not have blocked yet
            for line in status.read_text().splitlines() if "ctxt_switches" in line]


@as_root_and_user
@pytest.mark.parametrize("kind", ["plain", "robust", "recursive"])
def test_a_deadlock_is_named_with_its_threads_and_lines(weft, user, kind):
    with hung(weft, "cycle", kind, prefix=user) as program:
        before = switches_of(program.pid)
        trace = attach(weft, program.pid, prefix=user)
        assert len(before) == 6 and switches_of(program.pid) == before
    assert deadlocked(trace) == deadlocked(trace, "locks") == CYCLE
    assert "2 threads wait for each other's locks" in trace.report("summary")
    [first, *_] = trace.report_json("summary")["still_waiting"]
    assert first["waiting_for"].startswith("lock ledger, held by credit")
    assert trace.rows("""SELECT name, complete, idle FROM waits JOIN threads USING (thread)
                         WHERE name != 'hung' ORDER BY 1""") == [
        ("audit", 1, 0), ("credit", 1, 0), ("debit", 1, 0)]


def test_a_cut_keeps_it_and_a_filter_chooses_it(weft):
    with hung(weft, "cycle") as program:
        trace = attach(weft, program.pid)
    cut = weft.new_trace()
    weft.run("cut", trace.path, "--from", "100ms", "--to", "150ms", "-o", cut.path)
    assert deadlocked(cut) == deadlocked(trace, "locks", "--thread", "debit") == CYCLE
    assert deadlocked(trace, "locks", "--thread", "audit") == set()


def test_a_deadlock_that_begins_during_the_recording(weft):
    trace = weft.new_trace()
    with hung(weft, "later") as program:
        recorder = start([weft.binary, "record", "-o", trace.path, "-p", program.pid])
        assert "attached" in recorder.stderr.readline()
        print(file=program.stdin, flush=True)
        program.stdout.readline()
        recorder.send_signal(signal.SIGINT)
        finish(recorder)
    assert deadlocked(trace) == CYCLE


@pytest.mark.parametrize("options", [["--locks"], ["--last", "1m"], ["--last", "1m", "--locks"]])
def test_a_deadlock_in_a_program_that_weft_started(weft, options):
    trace, recorder = weft.start_recording(weft.compile("hung.c", link=None), "cycle",
                                           options=options)
    recorder.stdout.readline()
    if "--last" in options:
        recorder.send_signal(signal.SIGUSR1)
        wait_until(trace.path.exists)
    finish(recorder, "")
    assert deadlocked(trace) == CYCLE
    assert trace.value("SELECT count(*) FROM lock_waits WHERE NOT acquired") == 3


@needs_root
@needs("unshare")
def test_a_deadlock_in_a_container(weft):
    container = ["unshare", "--pid", "--fork", "--mount-proc", *AS_ORDINARY_USER]
    with hung(weft, "cycle", prefix=container) as program:
        assert deadlocked(attach(weft, program.pid)) == CYCLE


def test_a_cycle_through_a_read_write_lock(weft):
    with hung(weft, "reader") as program:
        assert {row[:3] for row in deadlocked(attach(weft, program.pid))} == {
            ("rewrite", "ledger", "look_up"), ("look_up", "table", "rewrite")}


def test_a_thread_that_waits_for_itself(weft):
    with hung(weft, "itself") as program:
        trace = attach(weft, program.pid)
    [(thread, name, holder, *_)] = deadlocked(trace)
    assert thread == holder == "relock" and name.startswith("0x")
    assert "a lock that it holds itself" in trace.report("summary")


def test_without_a_cycle_the_summary_says_what_each_waits_for(weft):
    with hung(weft, "no_cycle") as program:
        trace = attach(weft, program.pid)
    summary = trace.report_json("summary")
    assert summary["deadlocks"] == []
    assert trace.rows("SELECT DISTINCT name FROM lock_waits") == [("ledger",)]
    rows = columns(summary["still_waiting"], "calls", "threads", "waiting_for")
    for function, expected in [("audit", (2, "lock ledger, held by hold")),
                               ("await_signal", (1, "condition")),
                               ("hold", (1, "signal"))]:
        assert [(threads, reason.split(" (")[0]) for calls, threads, reason in rows
                if f"< {function} <" in calls] == [expected]


def test_a_lock_that_was_held_at_a_fork_has_no_holder_in_the_child(weft):
    with hung(weft, "forked") as program:
        rows = attach(weft, program.pid).report_json("summary")["still_waiting"]
    assert rows[0]["waiting_for"] == "lock ledger, whose holder has ended or is in another process"


def test_an_attached_script_says_why_it_has_no_frames(weft):
    program = start(["/usr/bin/python3", "-uc", "print(); input()"], stdin=subprocess.PIPE)
    program.stdout.readline()
    trace = attach(weft, program.pid)
    finish(program, "\n")
    assert "only native frames after an attach" in trace.report("summary")

"""The macros in Windows programs, under Wine: the same trace, from any place, to the very end."""
import re

import pytest

import test_tracy
from harness import PROGRAMS, ROOT, STRICT, finish, release_only, wait_until

pytestmark = release_only

OWN_FRAME = "(SELECT function FROM stacks s WHERE s.stack = {} AND s.depth = 0)"
CONTENT = [
    "SELECT z.name, t.name, depth, text, value, color, ended, line, "
    f"{OWN_FRAME.format('z.stack')} FROM zones z JOIN threads t USING (thread) "
    "ORDER BY z.start_ns, depth",
    "SELECT name, count(*) FROM frames GROUP BY 1",
    "SELECT name, value FROM counters ORDER BY name, time_ns",
    f"SELECT text, {OWN_FRAME.format('m.stack')} FROM messages m ORDER BY text",
    f"SELECT pool, size, freed_ns IS NULL, {OWN_FRAME.format('a.stack')} FROM allocations a "
    "ORDER BY size",
    "SELECT name, id, text, end_thread != thread FROM spans ORDER BY name",
    "SELECT name, count(*), count(DISTINCT thread) FROM flows GROUP BY name",
    "SELECT l.name, acquired, t.name FROM lock_waits l JOIN threads t ON t.thread = holder "
    "ORDER BY l.start_ns",
    "SELECT name FROM threads WHERE is_fiber ORDER BY name",
]


@pytest.fixture
def scenes(windows):
    return windows.compile("windows/marked_scenes.c", "-lntdll")


def plugin(windows, **options):
    return f"Z:{windows.compile('windows/marked_plugin.c', '-shared', **options)}"


def test_the_program_of_every_macro_leaves_none_out():
    def macros(path):
        return set(re.findall(r"\b(WEFT_\w*[A-Z])\(", path.read_text()))
    assert macros(PROGRAMS / "every_macro.c") == macros(ROOT / "include" / "weft.h")


@pytest.mark.parametrize("link, cpp", [("static", False), ("shared", True)])
def test_every_macro_gives_the_trace_that_it_gives_on_linux(weft, windows, link, cpp):
    expected = weft.record(weft.compile("every_macro.c"), options=["--no-sample"])
    program = windows.compile("every_macro.c", *STRICT, "-pthread", link=link, cpp=cpp)
    trace = windows.record_unchanged(program)
    assert trace.result.stdout == expected.result.stdout == "kept\nkept\n"
    assert trace.losses() == {}
    for query in CONTENT:
        rows = trace.rows(query)
        assert rows
        assert re.sub(r"\([^(']*\)'", "'", repr(rows)) == repr(expected.rows(query))


@pytest.mark.parametrize("source", ["tracy_marks.c", "tracy_marks.cpp"])
def test_tracys_macros(weft, windows, source):
    trace = windows.record_unchanged(windows.compile(
        source, "-DTRACY_ENABLE", "-O1", "-pthread", f"-I{ROOT}/include/weft/compat"))
    with_inlined_frames = weft.new_trace()
    weft.run("symbolize", trace.path, "-o", with_inlined_frames.path)
    test_tracy.check_shared_marks(with_inlined_frames)


@pytest.mark.parametrize("flags", [[], ["-DTRACY_ON_DEMAND"]])
def test_tracys_newer_calls(windows, flags):
    test_tracy.check_newer_calls(
        windows.record_unchanged(windows.compile("tracy_newer_calls.c", *flags)))


def test_tracys_sections_and_images(windows):
    trace = windows.record(windows.compile(
        "tracy_newer_marks.cpp", "-DTRACY_ENABLE", "-pthread", f"-I{ROOT}/include/weft/compat"))
    assert trace.rows("SELECT name, text FROM spans WHERE ended ORDER BY start_ns") == [
        ("section", "menu"), ("level loads", "level 7"), ("renamed", "last")]
    assert trace.rows("SELECT frame, width FROM frame_images WHERE frame ORDER BY frame") == [
        (1, 128), (2, 64), (3, 8)]


@pytest.mark.parametrize("threads", ["posix", "win32"])
@pytest.mark.parametrize("link", ["static", "shared"])
@pytest.mark.parametrize("count", [1000, pytest.param(10000, marks=pytest.mark.slow)])
def test_many_threads_end_with_nothing_missed_or_leaked(windows, threads, link, count):
    options = dict(link=link, threads=threads)
    trace = windows.record(windows.compile("windows/teardown.cpp", **options), count,
                           plugin(windows, **options))
    destructors, fls, tls, blocks, private_bytes, handles = map(int, trace.result.stdout.split())
    assert (destructors, fls, tls) == (count, count, 2 * count)
    assert trace.zone_counts() == {
        "life": count // 2, "thread_local destructor": count, "FLS callback": count,
        "TLS callback": 2 * count, "DllMain: thread ends": count, "TLS callback at the start": 2,
        "static constructor": 1, "DllMain: loaded": 1, "atexit": 1, "static destructor": 1,
        "DllMain: process ends": 1}
    assert trace.rows("SELECT count(DISTINCT thread), min(ended), max(depth) FROM zones") == [
        (count + 1, 1, 0)]
    assert trace.losses() == {}
    assert blocks < 100 and handles < 10 and private_bytes < 2 << 20


@pytest.mark.parametrize("link", ["static", "shared"])
def test_a_marked_plugin_really_unloads(windows, link):
    trace = windows.record_unchanged(windows.compile("windows/marked_host.c", link=None),
                                     plugin(windows, link=link))
    assert trace.result.stdout == "unloaded\n" * 2
    assert trace.zone_counts() == {"DllMain: loaded": 2, "in the plugin": 4,
                                   "DllMain: thread ends": 2, "DllMain: unloaded": 2}


def test_a_process_outside_the_job_with_no_fast_tls_slot_left(windows, scenes):
    trace, recorder = windows.start_recording(scenes, "says_its_invitation")
    windows.wine(windows.compile("windows/marked_host.c", link=None), plugin(windows), 70,
                 env={"WEFT_RECORDER": recorder.stdout.readline().strip()})
    assert finish(recorder, "\n").returncode == 0
    assert trace.zone_counts() == {"DllMain: loaded": 1, "in the plugin": 4,
                                   "DllMain: thread ends": 2, "DllMain: process ends": 1}
    assert trace.losses() == {}


@pytest.mark.parametrize("how, code, words", [
    ("terminate", 0x12345678, "305419896"), ("exit", 7, "exited with 7"),
    ("crash", 0xc0000005, "access violation")])
def test_sudden_death(windows, scenes, how, code, words):
    trace = windows.record_unchanged(scenes, "dies", how)
    assert trace.rows("SELECT name, ended, count(*) FROM zones GROUP BY 1, 2") == [
        ("before parking", 1, 30), ("fatal step", 0, 1), ("parked", 0, 3), ("work", 1, 100000)]
    assert trace.rows("SELECT exit_code, signal FROM processes LIMIT 1") == [(code, None)]
    summary = windows.run("report", trace.path).stdout
    for expected in (words, "fatal step", "parked", "last words"):
        assert expected in summary
    assert trace.losses() == {}


def test_a_terminated_thread(windows, scenes):
    trace = windows.record_unchanged(scenes, "ends_a_thread")
    assert trace.rows("SELECT name, ended, count(*) FROM zones GROUP BY 1, 2") == [
        ("afterwards", 1, 1), ("before parking", 1, 10), ("parked", 0, 1)]


def test_a_fiber_takes_its_zones_from_thread_to_thread(windows, scenes):
    trace = windows.record_unchanged(scenes, "moves_a_fiber")
    assert trace.rows(f"SELECT t.name, ended, {OWN_FRAME.format('z.stack')} FROM zones z "
                      "JOIN threads t USING (thread) ORDER BY z.start_ns") == [
        ("job", ended, "in_fiber") for ended in (1, 1, 0)]


@pytest.mark.parametrize("policy", ["wait", "drop"])
def test_a_full_buffer_keeps_the_last_error_and_the_count(windows, scenes, policy):
    trace = windows.record(scenes, "floods", 300000,
                           options=["--buffer", "4k", "--on-full", policy])
    assert trace.result.stdout == "errors 1234 1234\n"
    lost = trace.losses().get("zones", 0)
    assert trace.zone_counts()["flood"] + lost == 600000
    assert (lost > 0) == (policy == "drop")


def test_the_program_and_the_trace_outlive_a_killed_recorder(weft, windows, scenes):
    trace, recorder = windows.start_recording(scenes, "kills_its_recorder", 1000000,
                                              options=["--buffer", "4k"])
    assert recorder.stdout.readline() == "ready\n"
    query = "SELECT count(*) FROM zones WHERE name = 'before'"
    wait_until(lambda: "1000" in weft.run("query", trace.path, query, "--format", "csv",
                                          status=None).stdout)
    assert finish(recorder, "\n").stdout == "errors 1234 1234\nrecording 0\n"
    assert trace.value(query) == 1000

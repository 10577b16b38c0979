"""The jobs of docs/guides.md, each on a program with a planted answer."""
import json
import os
import random
import re
import signal

from calling import library, needs_library
from harness import AS_ORDINARY_USER, PROGRAMS, Trace, columns, finish, needs, release_only
from sampling import MS, needs_perf, needs_usual_paranoia

needs_mesa = needs_library("libEGL_mesa.so.0", "libGLESv2.so", "libGL.so")


def largest_differences(trace):
    """For each kind, what the slowest frame had the most more of than the median one."""
    [frame] = trace.report_json("frames", "--top", "1")["slowest"]
    return dict(reversed(columns(frame["differences"], "kind", "name")))


@needs_mesa
def test_three_hitches_are_caught_and_named(weft, software_renderer):
    game = weft.compile("guides/game.c", "-lEGL", "-lGLESv2")
    weft.record(game, options=["--trigger", "main>200ms", "--around", "50ms", "--max-saves", "100",
                               "--locks", "--heap", "--gl"])
    traces = [Trace(weft, path) for path in weft.folder.glob("*.weft")]
    causes = [largest_differences(trace) for trace in traces]
    assert any(cause.get("call") == "glCompileShader" for cause in causes)
    assert any(cause.get("allocation") == "spawn_debris" for cause in causes)
    locked = next(trace for trace, cause in zip(traces, causes) if cause.get("lock") == "world")
    assert re.search(r"waiting for a lock: world +held by autosave \(\d+\) in save_game",
                     locked.report("frames", "--top", "1"))


@needs_perf
@needs_usual_paranoia
def test_a_slow_request_is_followed_to_its_cause_by_an_ordinary_user(weft):
    trace = weft.record(weft.compile("guides/prefork.c"), options=["--waits"],
                        prefix=AS_ORDINARY_USER)
    [flows] = trace.report_json("flows")["flows"]
    assert flows["count"] == 200 and flows["p99_ns"] >= 80 * MS
    steps = trace.query("SELECT t.name, t.process, zone, time_ns, since_ns FROM flows "
                        "JOIN threads t USING (thread) WHERE id = 50 ORDER BY step")
    assert columns(steps, "name", "zone") == [
        ("prefork", "ask"), ("reader", "parse"), ("answerer", "answer"), ("prefork", "ask")]
    assert steps[0]["process"] != steps[1]["process"] and steps[3]["since_ns"] >= 80 * MS
    waits = trace.report("waits", "--thread", "answerer", "--from", f"{steps[2]['time_ns']}ns",
                         "--to", f"{steps[3]['time_ns']}ns")
    assert "poll < load_template < answer" in waits.split("Idle")[0]


@needs_library("libjemalloc.so.2")
def test_a_plugins_leak_outlives_a_kill_and_a_rebuild(weft):
    server = weft.compile("guides/plugin_server.c", "-s", "-Wl,--no-as-needed",
                          "-l:libjemalloc.so.2", link=None)
    plugin = library(weft, "guides/leaking_plugin.c", name="plugin.so")
    trace, recorder = weft.start_recording("sh", "-c", 'echo $$; exec "$@"', "-", server, plugin,
                                           options=["--heap"])
    pid = int(recorder.stdout.readline())
    recorder.stdin.write("request\n" * 1000)
    recorder.stdin.flush()
    assert [recorder.stdout.readline() for _ in range(1000)] == ["8\n"] * 1000
    os.kill(pid, signal.SIGKILL)
    assert finish(recorder).returncode == 128 + signal.SIGKILL
    library(weft, "guides/leaking_plugin.c", "-O0", "-g0", name="plugin.so")

    source = (PROGRAMS / "guides/leaking_plugin.c").read_text()
    line = source[:source.index("// the leak")].count("\n") + 1
    assert columns(trace.report_json("leaks")["leaks"], "bytes", "blocks", "function", "line") == [
        (48000, 1000, "open_session", line)]


@release_only
def test_a_gate_without_perf_events_fails_the_slower_build_only(weft, container):
    # Its zones are short and end by the clock, so a busy machine leaves their medians alone.
    program = weft.compile("tunable.c")
    percents = {"before": 10, "equal": 10, "slower": 11}
    for turn in range(5):
        for side, percent in percents.items():
            (weft.folder / side).mkdir(exist_ok=True)
            weft.run("record", "-o", f"{side}/{turn}.weft", program, 40, percent, 0, 0,
                     prefix=container)

    def median_verdict(side, status):
        answer = weft.run("diff", "before", side, "--only", "zones", "--fail-above", "5%",
                          "--format", "json", status=status).stdout
        return next(row["measure_verdict"] for row in json.loads(answer)["changes"]
                    if (row["name"], row["measure"]) == ("update", "median_ns"))

    assert median_verdict("slower", status=3) == "slower"
    assert median_verdict("equal", status=None) == "same"

    # One comparison in forty may fail by chance, so the equal runs are dealt out many times.
    runs = sorted([*weft.folder.glob("before/*"), *weft.folder.glob("equal/*")])
    statuses = []
    for deal in range(12):
        sides = [weft.folder / f"{deal}{side}" for side in "ab"]
        for number, path in enumerate(random.Random(deal).sample(runs, len(runs))):
            sides[number % 2].mkdir(exist_ok=True)
            os.link(path, sides[number % 2] / f"{number}.weft")
        statuses.append(weft.run("diff", *sides, "--only", "zones", "--fail-above", "5%",
                                 status=None).returncode)
    assert set(statuses) <= {0, 3} and statuses.count(0) >= 8


@needs("Xvfb")
@needs_mesa
@needs_library("libSDL2-2.0.so.0")
def test_a_slow_start_and_a_crash_behind_a_launcher(weft, software_renderer, display):
    game = weft.compile("guides/sdl_game.c", "-lGL", "-l:libSDL2-2.0.so.0", link=None)
    (weft.folder / "launch.sh").write_text(f"ulimit -c 0\nexport GAME_DATA=$PWD\n{game} \"$@\"\n")
    trace = weft.record("sh", "launch.sh", options=["--gl", "--waits"], env=display,
                        status=128 + signal.SIGSEGV)
    assert "usleep < check_for_updates < main" in trace.report("waits").split("Idle")[0]

    [moment] = trace.report_json("summary")["last_moments"]
    assert columns(moment["calls"], "name", "ended")[-3:] == [
        ("glClear", True), ("glTexImage2D", True), ("glTexSubImage2D", False)]
    assert len(moment["calls"]) == 11 and moment["calls"][-1]["args"].endswith("pixels=0x10")
    assert "did not return  glTexSubImage2D" in trace.report("summary")

    frame = ["glScissor", "glClear"] * 8 + ["glTexImage2D", "glTexSubImage2D", "glXSwapBuffers"]
    last = trace.rows("SELECT name FROM calls ORDER BY start_ns DESC LIMIT 100")
    assert [name for name, in reversed(last)] == (frame * 6)[-101:-1]

"""What a library call, a GL call and a traced function cost, beside uftrace and apitrace."""
import re
import shutil
import subprocess
from contextlib import contextmanager
from typing import Callable, Iterator, Optional

from bench_zones import compile_floor, thread_ns
from lockstep import run_in_lockstep
from measure import PROGRAMS, ROUNDS, Bench, Command, Run, interleave, ratios, run

# Several times what the buffer holds, so that a recorder that falls behind shows in the result.
CALLS = 5_000_000
PEER_CALLS = 1_000_000
SOURCE = PROGRAMS / "calls.c"
SCENES = ("build", "texture", "ideas")
# Long enough that the symbols, which the recorder reads once, do not decide the result.
SCENE_S = 1


def lacks(bench: Bench, label: str, *commands: str) -> bool:
    missing = [command for command in commands if not shutil.which(command)]
    if missing:
        bench.skip(label, f"not installed: {' '.join(missing)}")
    return bool(missing)


def compare(bench: Bench, label: str, options: Command, program: Command, peer_name: str,
            peer: Callable[[], Run], at_most: float, floor_goal: Optional[float] = None) -> None:
    """The baseline is the same program with nothing recording it."""
    command = [*program, str(CALLS)]
    floor = compile_floor(bench)
    runs = interleave({"plain": lambda: run(command), "peer": peer,
                       "weft": lambda: bench.record(options, command),
                       "floor": lambda: run([floor, str(CALLS)])})
    floor_ns = thread_ns(runs.pop("floor"))
    if bench.query("SELECT (SELECT count(*) FROM calls) + (SELECT count(*) FROM zones)") < CALLS:
        raise RuntimeError(f"{label}: the trace lacks calls")
    added = {name: [float(result.stdout) - float(plain.stdout)
                    for result, plain in zip(runs[name], runs["plain"])] for name in runs}
    bench.show(f"{label}: weft adds", added["weft"], "ns")
    bench.show(f"{label}: the same, against a zone's floor", ratios(added["weft"], floor_ns),
               "x floor", goal=floor_goal)
    bench.show(f"{label}: {peer_name} adds", added["peer"], "ns")
    bench.show(f"{label}: weft's over {peer_name}'s", ratios(added["weft"], added["peer"]), "x",
               at_most=at_most)
    bench.show(f"{label}: CPU of program and recorder",
               [result.cpu_s * 1e9 / CALLS for result in runs["weft"]], "ns")
    bench.show(f"{label}: file", [bench.trace.stat().st_size / CALLS], "B/call")


def under_uftrace(bench: Bench, *command: str) -> Run:
    data = bench.scratch / "uftrace.data"
    shutil.rmtree(data, ignore_errors=True)
    return run(["uftrace", "record", "-d", data, *command, str(PEER_CALLS)])


def measure_library_call(bench: Bench) -> None:
    library = bench.compile("libcalled.so", SOURCE, "-DLIBRARY", "-shared", "-fPIC")
    program = bench.compile("caller", SOURCE, library)
    compare(bench, "library call", ["--calls", "called()"], [program], "uftrace",
            lambda: under_uftrace(bench, "--force", str(program)), 1 / 3, floor_goal=1.5)


def measure_function(bench: Bench) -> None:
    flags = ["-DWHOLE", "-finstrument-functions"]
    linked = bench.compile("instrumented", SOURCE, *flags, bench.static_library)
    bare = bench.compile("instrumented-bare", SOURCE, *flags)
    compare(bench, "traced function", [], [linked], "uftrace",
            lambda: under_uftrace(bench, str(bare)), 1 / 3)


def measure_gl_call(bench: Bench) -> None:
    program = bench.compile("gl-caller", SOURCE, "-DGL", "-lEGL", "-lGLESv2")
    peer: Command = ["apitrace", "trace", "--api", "egl", "-o", bench.scratch / "gl.trace", program,
                     str(PEER_CALLS)]
    compare(bench, "GL call", ["--gl"], [program], "apitrace", lambda: run(peer), 1 / 10)


@contextmanager
def virtual_display() -> Iterator[Command]:
    """Gives what to put in front of a command that is to use it."""
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield ["env", f"DISPLAY=:{server.stdout.readline().strip()}"]
        finally:
            server.terminate()


def glmark2(scene_s: float) -> Command:
    return ["glmark2", *(f"--benchmark={scene}:duration={scene_s}" for scene in SCENES)]


def frame_rate(output: str) -> float:
    times = [float(ms) for ms in re.findall(r"FrameTime: ([\d.]+) ms", output)]
    return 1000 * len(times) / sum(times)


def rate_kept(bench: Bench, options: Command, displays: tuple[Command, Command]) -> float:
    command = glmark2(2 * SCENE_S)  # it goes by the clock, and has half of the turns
    runs = run_in_lockstep({"plain": [*displays[0], *command],
                            "weft": [*displays[1], *bench.recording(options, command)]})
    return frame_rate(runs["weft"].output) / frame_rate(runs["plain"].output)


def measure_frame_rate(bench: Bench) -> None:
    # On one display, the window that the other hides would draw faster.
    with virtual_display() as first, virtual_display() as second:
        for display in first, second:
            run([*display, *glmark2(0.1)])  # fills the caches
        bench.show("glmark2: frame rate", [frame_rate(run([*first, *glmark2(SCENE_S)]).stdout)],
                   "1/s")
        for options in "--gl", "--gl --no-sample", "--gpu --no-sample":
            has_target = options == "--gl"
            bench.show(f"glmark2: kept under {options}",
                       [rate_kept(bench, options.split(), (first, second))
                        for _ in range(ROUNDS if has_target else ROUNDS // 2 + 1)],
                       "x", at_least=0.97 if has_target else None)


def measure(bench: Bench) -> None:
    if not lacks(bench, "library call, traced function", "uftrace"):
        measure_library_call(bench)
        measure_function(bench)
    if not lacks(bench, "GL call", "apitrace"):
        measure_gl_call(bench)
    if not lacks(bench, "glmark2", "glmark2", "Xvfb"):
        measure_frame_rate(bench)

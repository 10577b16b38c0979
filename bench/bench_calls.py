"""What a library call and a traced function cost, beside uftrace."""
import shutil
from typing import Callable, Optional

from bench_zones import compile_floor, thread_ns
from measure import PROGRAMS, Bench, Command, Run, interleave, ratios, run

# Several times what the buffer holds, so that a recorder that falls behind shows in the result.
CALLS = 5_000_000
PEER_CALLS = 1_000_000
SOURCE = PROGRAMS / "calls.c"


def lacks(bench: Bench, label: str, *commands: str) -> bool:
    missing = [command for command in commands if not shutil.which(command)]
    if missing:
        bench.skip(label, f"not installed: {' '.join(missing)}")
    return bool(missing)


def compare(bench: Bench, label: str, options: Command, program: Command, peer_name: str,
            peer: Callable[[], Run], at_most: float, most_floors: Optional[float] = None) -> None:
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
               "x floor", at_most=most_floors)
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
            lambda: under_uftrace(bench, "--force", str(program)), 1 / 3, most_floors=1.4)


def measure_function(bench: Bench) -> None:
    flags = ["-DWHOLE", "-finstrument-functions"]
    linked = bench.compile("instrumented", SOURCE, *flags, bench.static_library)
    bare = bench.compile("instrumented-bare", SOURCE, *flags)
    compare(bench, "traced function", [], [linked], "uftrace",
            lambda: under_uftrace(bench, str(bare)), 1 / 3)


def measure(bench: Bench) -> None:
    if not lacks(bench, "library call, traced function", "uftrace"):
        measure_library_call(bench)
        measure_function(bench)

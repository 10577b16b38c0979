"""What a zone costs: on its thread, in all, in memory, in the file and in the report."""
from pathlib import Path

from measure import MB, WORKLOADS, Bench, Run, interleave, ratios, run

ZONES = 20_000_000
SOURCE = WORKLOADS / "zones.c"


def thread_ns(runs: list[Run]) -> list[float]:
    return [float(result.stdout) for result in runs]


def compile_floor(bench: Bench) -> Path:
    """A program that prints the nanoseconds of two clock reads and two stores."""
    return bench.compile("floor", SOURCE, "-DFLOOR")


def record_whole(bench: Bench, *command: str) -> Run:
    result = bench.record([], command)
    if "nothing was lost" not in result.stderr:
        raise RuntimeError(f"a recording lost events:\n{result.stderr}")
    return result


def program_peak(bench: Bench, program: str, zones: int, recorded: bool) -> float:
    command = ["time", "-f", "peak %M", program, str(zones)]
    stderr = (bench.record(["--no-sample"], command) if recorded else run(command)).stderr
    return int(stderr.split("peak ")[1].split()[0]) * 1024 / MB


def measure_time(bench: Bench, static: str) -> None:
    libraries = bench.build / "lib"
    floor = compile_floor(bench)
    disabled = bench.compile("disabled", SOURCE, "-DWEFT_DISABLE")
    shared = bench.compile("shared", SOURCE, f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lweft")
    runs = interleave({
        "floor": lambda: run([floor]),
        "static": lambda: record_whole(bench, static),
        "shared": lambda: record_whole(bench, str(shared)),
        "idle": lambda: run([static, str(5 * ZONES)]),
        "disabled": lambda: run([disabled, str(5 * ZONES)]),
    })
    floor_ns = thread_ns(runs["floor"])
    bench.show("the floor", floor_ns, "ns")
    bench.show("a zone on its thread, static", ratios(thread_ns(runs["static"]), floor_ns),
               "x floor", at_most=1.05)
    bench.show("a zone on its thread, shared", ratios(thread_ns(runs["shared"]), floor_ns),
               "x floor", at_most=1.3)
    bench.show("CPU of program and recorder",
               ratios([result.cpu_s * 1e9 / ZONES for result in runs["static"]], floor_ns),
               "x floor", at_most=1.35)
    bench.show("a zone with no recorder, over compiled out",
               [idle - none for idle, none in zip(thread_ns(runs["idle"]),
                                                  thread_ns(runs["disabled"]))], "ns", at_most=1)


def measure_memory(bench: Bench, static: str) -> None:
    small = program_peak(bench, static, 1, recorded=False)
    bench.show("growth of the program with no recorder",
               [program_peak(bench, static, 10 * ZONES, recorded=False) - small], "MB", at_most=0.5)
    bench.show("more memory in the program, 200 million zones",
               [program_peak(bench, static, 10 * ZONES, recorded=True) - small], "MB", at_most=32)
    bench.show("memory of the recorder, 200 million zones",
               [bench.record(["--no-sample"], [static, str(10 * ZONES)]).peak_bytes / MB], "MB",
               at_most=128)


def measure_file(bench: Bench, static: str) -> None:
    record_whole(bench, static, str(ZONES), "varied")
    bench.show("file, varied zones", [bench.trace.stat().st_size / ZONES], "B/zone", at_most=1.7)
    reports = interleave({"": lambda: run([bench.weft, "report", "zones", bench.trace])})[""]
    bench.show("report zones: time", [result.wall_s for result in reports], "s", at_most=0.25)
    bench.show("report zones: memory", [result.peak_bytes / MB for result in reports], "MB",
               at_most=64)


def measure(bench: Bench) -> None:
    static = str(bench.compile("static", SOURCE, bench.static_library))
    measure_time(bench, static)
    measure_file(bench, static)
    measure_memory(bench, static)

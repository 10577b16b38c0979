"""The viewer on ten billion zones, on millions of samples and on a build, in Chromium at 1920 by
1080; and the flame graph of a billion zones.

VIEWER_TRACE, VIEWER_SAMPLES_TRACE and VIEWER_BUILD_TRACE name traces to use instead of recording
them, which takes twelve minutes and 4 GB.
"""
import json
import os
import statistics
from pathlib import Path
from typing import Any

from measure import MB, ROOT, ROUNDS, WORKLOADS, Bench, Command, run

ZONES, FLAME_ZONES = 10_000_000_000, 1_000_000_000
SAMPLES, SAMPLE_HZ = 3_000_000, 20_000


def record_zones(bench: Bench) -> Path:
    program = bench.compile("zones", WORKLOADS / "zones.c", bench.static_library)
    bench.record([], [program, str(ZONES)])
    return bench.trace


def record_samples(bench: Bench) -> Path:
    program = bench.compile("stacks", WORKLOADS / "stacks.c")
    bench.record(["--sample", str(SAMPLE_HZ), "--waits"], [program, str(SAMPLES / SAMPLE_HZ)])
    return bench.trace


def record_build(bench: Bench) -> Path:
    """weft's own."""
    folder = bench.scratch / "build"
    run(["cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", "-DWEFT_VIEWER=OFF"])
    bench.record([], ["cmake", "--build", folder])
    return bench.trace


def measure_flame_graph(bench: Bench) -> None:
    program = bench.compile("zones", WORKLOADS / "zones.c", bench.static_library)
    bench.record([], [program, str(FLAME_ZONES), "varied"])
    command: Command = [bench.weft, "export", bench.trace, "--format", "folded", "--profile",
                        "zones", "-o", "-"]
    bench.show("the flame graph of a billion zones, from the command",
               [run(command).wall_s for _ in range(ROUNDS)], "s", at_most=0.3)


def explore(bench: Bench, trace: Path) -> Any:
    end_ns = run([bench.weft, "query", trace, "SELECT max(end_ns) FROM threads", "--format", "csv"])
    script = ROOT / "viewer" / "tests" / "measure.mjs"
    return json.loads(run(["node", script, bench.weft, trace, end_ns.stdout.split()[1]]).stdout)


def percentile_95(result: Any, key: str) -> float:
    return statistics.quantiles([float(move[key]) for move in result["moves"]], n=20)[-1]


def show(bench: Bench, subject: str, result: Any) -> None:
    bench.show(f"{subject}: first picture, from the command", result["firstPictureMs"], "ms",
               at_most=1000)
    bench.show(f"{subject}: answer to a pan or zoom, 95th percentile",
               [percentile_95(result, "replyMs")], "ms", at_most=16)
    bench.show(f"{subject}: the same until it is painted", [percentile_95(result, "pictureMs")],
               "ms")
    bench.show(f"{subject}: server's peak memory", [result["serverBytes"] / MB], "MB", at_most=256)
    bench.show(f"{subject}: largest reply, uncompressed",
               [max(move["bytes"] for move in result["moves"]) / 1000], "kB")


def measure(bench: Bench) -> None:
    measure_flame_graph(bench)
    run([ROOT / "scripts" / "viewer-tool"])
    for subject, variable, record in [("zones", "VIEWER_TRACE", record_zones),
                                      ("samples", "VIEWER_SAMPLES_TRACE", record_samples),
                                      ("build", "VIEWER_BUILD_TRACE", record_build)]:
        given = os.environ.get(variable)
        show(bench, subject, explore(bench, Path(given) if given else record(bench)))

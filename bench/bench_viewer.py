"""The viewer on a billion zones and on millions of samples, in Chromium at 1920 by 1080.

VIEWER_TRACE and VIEWER_SAMPLES_TRACE name traces to use instead of recording them, which takes
three minutes and 1 GB.
"""
import json
import os
import statistics
from pathlib import Path
from typing import Any

from measure import MB, ROOT, WORKLOADS, Bench, run

ZONES = 1_000_000_000
SAMPLES, SAMPLE_HZ = 3_000_000, 20_000


def record_zones(bench: Bench) -> Path:
    program = bench.compile("zones", WORKLOADS / "zones.c", bench.static_library)
    bench.record([], [program, str(ZONES), "varied"])
    return bench.trace


def record_samples(bench: Bench) -> Path:
    program = bench.compile("stacks", WORKLOADS / "stacks.c")
    bench.record(["--sample", str(SAMPLE_HZ), "--waits"], [program, str(SAMPLES / SAMPLE_HZ)])
    return bench.trace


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
               [percentile_95(result, "replyMs")], "ms", at_most=50)
    bench.show(f"{subject}: the same until it is painted", [percentile_95(result, "pictureMs")],
               "ms")
    bench.show(f"{subject}: server's peak memory", [result["serverBytes"] / MB], "MB", at_most=256)
    bench.show(f"{subject}: largest reply, uncompressed",
               [max(move["bytes"] for move in result["moves"]) / 1000], "kB")


def measure(bench: Bench) -> None:
    run([ROOT / "scripts" / "viewer-tool"])
    for subject, variable, record in [("zones", "VIEWER_TRACE", record_zones),
                                      ("samples", "VIEWER_SAMPLES_TRACE", record_samples)]:
        given = os.environ.get(variable)
        show(bench, subject, explore(bench, Path(given) if given else record(bench)))

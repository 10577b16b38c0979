"""The viewer on a billion zones, in Chromium with a window of 1920 by 1080.

VIEWER_TRACE names a trace to use instead of recording one, which takes a minute and 1 GB.
"""
import json
import os
import statistics
from pathlib import Path
from typing import Any

from measure import MB, ROOT, WORKLOADS, Bench, run

ZONES = 1_000_000_000


def record(bench: Bench) -> Path:
    program = bench.compile("zones", WORKLOADS / "zones.c", bench.static_library)
    bench.record([], [program, str(ZONES), "varied"])
    return bench.trace


def explore(bench: Bench, trace: Path) -> Any:
    end_ns = run([bench.weft, "query", trace, "SELECT max(end_ns) FROM threads", "--format", "csv"])
    script = ROOT / "viewer" / "tests" / "measure.mjs"
    return json.loads(run(["node", script, bench.weft, trace, end_ns.stdout.split()[1]]).stdout)


def percentile_95(result: Any, key: str) -> float:
    return statistics.quantiles([float(move[key]) for move in result["moves"]], n=20)[-1]


def measure(bench: Bench) -> None:
    run([ROOT / "scripts" / "viewer-tool"])
    given = os.environ.get("VIEWER_TRACE")
    result = explore(bench, Path(given) if given else record(bench))
    bench.show("first picture, from the command", result["firstPictureMs"], "ms", at_most=1000)
    bench.show("answer to a pan or zoom, 95th percentile", [percentile_95(result, "replyMs")], "ms",
               at_most=50)
    bench.show("the same until it is painted", [percentile_95(result, "pictureMs")], "ms")
    bench.show("server's peak memory", [result["serverBytes"] / MB], "MB", at_most=256)
    bench.show("largest reply, uncompressed",
               [max(move["bytes"] for move in result["moves"]) / 1000], "kB")

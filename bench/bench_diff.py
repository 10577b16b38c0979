"""How often weft diff is right about real runs, five a side."""
import json
import shutil
import statistics
from pathlib import Path
from typing import Any

from measure import ROOT, Bench, Command, run

TRIES = 20
RUNS = 5
STEADY = 0.03  # the most that runs may vary for a slower zone to have to be flagged


def variation(bench: Bench, folder: Path, zone: str) -> float:
    sql = f"SELECT avg(dur_ns) AS mean FROM zones WHERE name = '{zone}'"
    means: list[float] = [
        json.loads(run([bench.weft, "query", path, sql, "--format", "json"]).stdout)[0]["mean"]
        for path in folder.iterdir()]
    return statistics.stdev(means) / statistics.mean(means)


def compare(bench: Bench, before: Command, after: Command, zone: str = "") -> Any:
    """The answer of weft diff, and in `steady` whether the zone's runs were."""
    folders = [bench.scratch / "before", bench.scratch / "after"]
    for index in range(RUNS):
        for folder, command in zip(folders, (before, after)):
            folder.mkdir(exist_ok=True)
            run([bench.weft, "record", "--heap", "-o", folder / f"{index}.weft", *command])
    answer = json.loads(run([bench.weft, "diff", *folders, "--format", "json"]).stdout)
    answer["steady"] = zone and all(variation(bench, each, zone) < STEADY for each in folders)
    for folder in folders:
        shutil.rmtree(folder)
    return answer


def flags(answer: Any, kind: str, name: str) -> bool:
    return any((row["kind"], row["name"], row["regression"]) == (kind, name, True)
               for row in answer["changes"])


def build(bench: Bench, source: Path) -> Path:
    return bench.compile(source.stem, source, bench.static_library, "-lm")


def measure(bench: Bench) -> None:
    tunable = build(bench, ROOT / "tests" / "programs" / "tunable.c")
    answers = [compare(bench, [tunable, "20", "100", "0", "0"], [tunable, "20", "110", "0", "1"],
                       "update") for _ in range(TRIES)]
    steady = [each for each in answers if each["steady"]]
    bench.show("a zone 10% slower, runs within 3%: flagged",
               [sum(flags(each, "zones", "update") for each in steady)], f"of {len(steady)}",
               at_least=max(len(steady), 1))
    verdicts = [row["verdict"] for each in answers for row in each["changes"]
                if (row["kind"], row["name"], row["measure"]) == ("zones", "update", "mean_ns")]
    bench.show("  at any noise: slower or inconclusive",
               [verdicts.count("slower") + verdicts.count("inconclusive")], f"of {TRIES}",
               at_least=TRIES)
    bench.show("101 allocations a frame for 100: flagged",
               [sum(flags(each, "allocations", "churn") for each in answers)], f"of {TRIES}",
               at_least=TRIES - 1)
    particles: Command = [build(bench, ROOT / "examples" / "particles.c"), "20"]
    clean = sum(not compare(bench, particles, particles)["regressions"] for _ in range(TRIES))
    bench.show("the example against itself: no regression", [clean], f"of {TRIES}",
               at_least=TRIES - 1)

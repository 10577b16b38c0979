"""How often weft diff is right about real runs, five a side."""
import json
import shutil
from pathlib import Path
from typing import Any

from measure import ROOT, Bench, Command, run

TRIES = 20
RUNS = 5


def compare(bench: Bench, before: Command, after: Command) -> Any:
    folders = [bench.scratch / "before", bench.scratch / "after"]
    for index in range(RUNS):
        for folder, command in zip(folders, (before, after)):
            folder.mkdir(exist_ok=True)
            run([bench.weft, "record", "--heap", "-o", folder / f"{index}.weft", *command])
    answer = json.loads(run([bench.weft, "diff", *folders, "--format", "json"]).stdout)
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
    answers = [compare(bench, [tunable, "20", "100", "0", "0"], [tunable, "20", "110", "0", "1"])
               for _ in range(TRIES)]
    for label, kind, name in (("a zone 10% slower", "zones", "update"),
                              ("101 allocations a frame for 100", "allocations", "churn")):
        bench.show(f"{label}: flagged", [sum(flags(each, kind, name) for each in answers)],
                   f"of {TRIES}", at_least=TRIES - 1)
    particles: Command = [build(bench, ROOT / "examples" / "particles.c"), "20"]
    clean = sum(not compare(bench, particles, particles)["regressions"] for _ in range(TRIES))
    bench.show("the example against itself: no regression", [clean], f"of {TRIES}",
               at_least=TRIES - 1)

"""weft why: how true its predictions are, and how it scales."""
import json
import statistics
from typing import Any

from measure import MB, PROGRAMS, ROOT, ROUNDS, Bench, Command, run
from servers import UNPRIVILEGED

SHAPES = ("pipeline fork_join convoy around_convoy phases queue bystander client_server "
          "brief_waits wait_group").split()
REQUESTS = 5000  # of 2,000 waits each


def explain(bench: Bench, command: Command, *options: str) -> Any:
    bench.record(["--waits"], command)
    return json.loads(run([bench.weft, "why", bench.trace, "--format", "json", *options]).stdout)


def measure_prediction(bench: Bench, label: str, before: Command, after: Command,
                       name: str = "tuned") -> None:
    errors = []
    for _ in range(ROUNDS):
        answer = explain(bench, before, "--faster", f"{name}=50%")
        errors.append(100 * (answer["predicted_dur_ns"] - explain(bench, after)["dur_ns"])
                      / answer["dur_ns"])
    bench.show(f"prediction, off the original: {label}", [abs(statistics.median(errors))], "%",
               at_most=10)


def measure_predictions(bench: Bench) -> None:
    shapes = bench.compile("shapes", ROOT / "tests/programs/shapes.c")
    for shape in SHAPES:
        for work in "sleeping", "computing":
            more = ["busy"] if work == "computing" else []
            measure_prediction(bench, f"{shape}, {work}", [shapes, shape, "100", *more],
                               [shapes, shape, "50", *more])
    compiler = bench.compile("compiler", ROOT / "tests/programs/shapes.c")
    makefile = bench.scratch / "Makefile"
    makefile.write_text(f"link: a b c d e f tests; {shapes} job 50 busy\n"
                        f"tests:; {shapes} job 250 busy\n"
                        f"a b c d e f:; {compiler} job $(PERCENT) busy\n")
    make: Command = ["make", "-sj2", "-f", makefile]
    measure_prediction(bench, "make -j2", [*make, "PERCENT=100"], [*make, "PERCENT=50"], "compiler")


def measure_scale(bench: Bench) -> None:
    program = bench.compile("requests", PROGRAMS / "requests.c", bench.static_library)
    bench.scratch.chmod(0o777)
    seconds_per_wait = []
    for requests in REQUESTS // 10, REQUESTS:
        run([*UNPRIVILEGED, "taskset", "-c", "0",
             *bench.recording(["--waits"], [program, str(requests)])])
        waits = bench.query("SELECT count(*) FROM waits")
        whole = run([bench.weft, "why", bench.trace])
        seconds_per_wait.append(whole.cpu_s / waits)
    middle = bench.query("SELECT max(end_ns) / 2 FROM zones")
    ones = [run([bench.weft, "why", bench.trace, "--zone", "request", "--at", f"{middle:.0f}ns"])
            for _ in range(ROUNDS)]
    label = f"one request among {waits / 1e6:.1f} million waits"
    bench.show(label, [one.wall_s for one in ones], "s", at_most=0.5)
    bench.show(label, [one.peak_bytes / MB for one in ones], "MB", at_most=256)
    bench.show("the whole command", [whole.wall_s], "s")
    bench.show("the whole command", [whole.peak_bytes / MB], "MB")
    bench.show("its time for each wait, against a tenth of them",
               [seconds_per_wait[1] / seconds_per_wait[0]], "x", at_most=1.3)


def measure(bench: Bench) -> None:
    measure_predictions(bench)
    measure_scale(bench)

"""What ten times the events, threads, processes, stacks, names or modules cost, with all sources.

SCALE multiplies the usual amounts, and DIMENSIONS names some of them. The program's own time has no
target: the system's share of it grows faster than the threads and modules, also without weft.
"""
import json
import os
import signal
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any, NamedTuple

from measure import MB, PROGRAMS, Bench, Command, run

USUAL = {"events": 1_000_000, "threads": 500, "processes": 2000, "stacks": 100_000,
         "names": 300_000, "modules": 200}
SCALE = float(os.environ.get("SCALE", "1"))
GROWTH = 10
SLACK = 1.25  # for sorting, caches and noise
MOST_BYTES = 256 * MB
SOURCES = ["--heap", "--waits", "--locks", "--calls", "malloc,free"]
KERNEL_LOSSES = ("samples", "wait stacks", "scheduler records", "sampling pauses")
REPORTS = "summary zones frames cpu waits locks spans flows heap leaks calls".split()
QUERIES = ["SELECT name, start_ns FROM zones ORDER BY self_ns DESC LIMIT 9",
           "SELECT module, sum(size) FROM allocations JOIN stacks USING (stack) WHERE depth = 0 "
           "GROUP BY 1 ORDER BY 2 DESC LIMIT 9",
           "SELECT count(*) FROM waits JOIN threads USING (thread) JOIN processes USING (process)"]


class Cost(NamedTuple):
    cpu_s: float
    peak_bytes: float


def cost_of(commands: list[Command]) -> Cost:
    runs = [run(command) for command in commands]
    return Cost(sum(each.cpu_s for each in runs), max(each.peak_bytes for each in runs))


def open_in_viewer(bench: Bench) -> Cost:
    """The server's part of the first picture and of a flame graph."""
    server = subprocess.Popen([bench.weft, "view", "--no-open", bench.trace], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert server.stdout
    url = server.stdout.readline().strip()
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(route: str, **form: Any) -> Any:
        with opener.open(f"{url}api/{route}", urllib.parse.urlencode(form).encode()) as reply:
            return json.load(reply)

    try:
        whole = {"from": 0, "to": ask("trace")["end_ns"], "pixels": 1920}
        first_rows = [row for row in ask("tracks")["rows"] if row["layer"] == "zones"][:30]
        triples = "-".join(f"{row['owner']}-0-{row['depth'] + 1}" for row in first_rows)
        ask("cells", zones=triples, calls=triples, waits=triples, **whole)
        ask("plots")
        ask("zones")
        ask("flame", profile="zones")
        status = Path(f"/proc/{server.pid}/status").read_text()
    finally:
        server.send_signal(signal.SIGTERM)
        _, server.returncode, usage = os.wait4(server.pid, 0)
    return Cost(usage.ru_utime + usage.ru_stime, int(status.split("VmHWM:")[1].split()[0]) * 1024)


def costs_at(bench: Bench, command: Command) -> dict[str, Cost]:
    recording = bench.record(SOURCES, command)
    if bench.query(f"SELECT count(*) FROM losses WHERE kind NOT IN {KERNEL_LOSSES}"):
        raise RuntimeError(f"events were lost:\n{recording.stderr}")
    program_s = float(recording.stdout)
    return {"program": Cost(program_s, 0),
            # The peak is that of the program, if it is the larger.
            "recorder": Cost(recording.cpu_s - program_s, recording.peak_bytes),
            "reports": cost_of([[bench.weft, "report", kind, bench.trace] for kind in REPORTS]),
            "report waits": cost_of([[bench.weft, "report", "waits", bench.trace]]),
            "SQL": cost_of([[bench.weft, "query", bench.trace, sql] for sql in QUERIES]),
            "viewer": open_in_viewer(bench)}


def make_modules(bench: Bench, count: int, *flags: Any) -> None:
    """Copies with build ids of their own."""
    mark = bytes.fromhex("5ca1ed" * 6)
    image = bench.compile("module.so", PROGRAMS / "scaled.c", "-shared", "-fPIC",
                          f"-Wl,--build-id=0x{mark.hex()}", *flags).read_bytes()
    for number in range(count):
        (bench.scratch / f"{number}.so").write_bytes(
            image.replace(mark, number.to_bytes(len(mark), "big")))


def measure(bench: Bench) -> None:
    library = [f"-L{bench.build}/lib", f"-Wl,-rpath,{bench.build}/lib", "-lweft"]
    program = bench.compile("scaled", PROGRAMS / "scaled.c", *library)
    for dimension in os.environ.get("DIMENSIONS", " ".join(USUAL)).split():
        usual = int(USUAL[dimension] * SCALE)
        if dimension == "modules":
            make_modules(bench, usual * GROWTH, *library)
        small, large = (costs_at(bench, [program, dimension, str(count), bench.scratch])
                        for count in (usual, usual * GROWTH))
        print(f"  {usual * GROWTH:,} {dimension} against {usual:,}")
        bench.show(f"  {dimension}: lost by the kernel's rings",
                   [bench.query("SELECT total(count) FROM losses")], "records",
                   at_most=0 if dimension == "threads" else None)
        for part, cost in large.items():
            bench.show(f"  {dimension}: {part}, CPU time of {cost.cpu_s:.2f} s",
                       [cost.cpu_s / small[part].cpu_s], "times",
                       at_most=None if part == "program" else GROWTH * SLACK)
            if cost.peak_bytes:
                growth = cost.peak_bytes / small[part].peak_bytes
                bench.show(f"  {dimension}: {part}, peak memory, grown {growth:.1f} times",
                           [cost.peak_bytes / MB], "MB", at_most=MOST_BYTES / MB)

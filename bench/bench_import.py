"""Importing large files: speed and memory. IMPORT_MB sets their size."""
import os
from pathlib import Path
from typing import Callable

from measure import MB, Bench, run

SIZE = int(os.environ.get("IMPORT_MB", "1000")) * MB
THREADS = 8
ROUNDS = 3
# Stands for the leading digits of each time, so that one batch of text can be written many times.
EPOCH = "@"


def common_members(index: int) -> str:
    return (f'"pid":4711,"tid":{4711 + index % THREADS},"cat":"engine",'
            f'"name":"System{index % 211}::update"')


def complete_events(index: int) -> str:
    """A child and then its parent, as most writers have them."""
    start = index * 100
    return (f'{{"ph":"X",{common_members(index)},"ts":{EPOCH}{start + 9:06}.250,"dur":31.125}},\n'
            f'{{"ph":"X",{common_members(index)},"ts":{EPOCH}{start:06}.500,'
            f'"dur":{50 + index % 37},"args":{{"entity":{index}}}}},\n')


def paired_events(index: int) -> str:
    return "".join(f'{{"ph":"{phase}",{common_members(index)},"ts":{EPOCH}{time:06}.125}},\n'
                   for phase, time in (("B", index * 100), ("E", index * 100 + 50 + index % 37)))


def perf_sample(index: int) -> str:
    frames = "".join(f"\t    {0x401000 + 64 * (index % (depth * 9)):12x} "
                     f"step{index % (depth * 9)}+0x1c (/usr/bin/server)\n"
                     for depth in range(12, 0, -1))
    return (f"server {4711 + index % THREADS} {EPOCH}.{index * 100:06}:     100000 cpu-clock:\n"
            f"{frames}\n")


def folded_stack(index: int) -> str:
    return ";".join(f"Module::step{index % (depth * 9)}" for depth in range(1, 13)) + " 1\n"


def write_file(path: Path, opening: str, make: Callable[[int], str]) -> None:
    batch = "".join(map(make, range(10000))).encode()
    with open(path, "wb") as file:
        file.write(opening.encode())
        for epoch in range(1000, 1001 + int(SIZE / len(batch))):
            file.write(batch.replace(EPOCH.encode(), b"%d" % epoch))


def measure(bench: Bench) -> None:
    path = bench.scratch / "foreign"
    for name, opening, make in (("Chrome JSON, X events", "[", complete_events),
                                ("Chrome JSON, B and E events", "[", paired_events),
                                ("perf script", "", perf_sample),
                                ("folded stacks", "", folded_stack)):
        write_file(path, opening, make)
        size = path.stat().st_size / MB
        runs = []
        for _ in range(ROUNDS):
            bench.trace.unlink(missing_ok=True)  # to replace it would wait for the disk
            runs.append(run([bench.weft, "import", path, "-o", bench.trace]))
        bench.show(f"{name}, {size:.0f} MB", [size / each.wall_s for each in runs], "MB/s",
                   at_least=100)
        bench.show("  peak memory", [each.peak_bytes / MB for each in runs], "MB", at_most=256)
    path.unlink()

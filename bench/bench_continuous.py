"""What it costs a server under load that weft is attached to it for good.

perf is attached in the same way. `perf record -a` would watch the whole machine, which a benchmark
may not, and an emulated guest's times say nothing.
"""
import os
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator, Optional

from lockstep import compile_timer, run_in_lockstep
from measure import MB, ROUNDS, Bench, Command, run
from servers import SERVERS, Server

CHURN_S = int(os.environ.get("CHURN_S", "60"))
Maker = Callable[[Path], Optional[Server]]


def folder_for(bench: Bench, name: str) -> Path:
    """That any user can write to."""
    bench.scratch.chmod(0o755)
    folder = bench.scratch / name
    folder.mkdir(exist_ok=True)
    folder.chmod(0o777)
    return folder


def continuous(bench: Bench, period: str) -> Command:
    return [bench.weft, "record", "--every", period, "--keep", "1m", "-o",
            bench.scratch / "periods"]


def perf(bench: Bench) -> Command:
    return ["perf", "record", "-q", "-N", "-B", "-F", "99", "--call-graph", "dwarf",
            "-o", bench.scratch / "perf.data"]


def session(timer: Path, server: Server, recorder: Command) -> Command:
    """The pauses let the server start, and the recorder read the symbols that it needs first."""
    def quoted(command: Command) -> str:
        return " ".join(f"'{word}'" for word in command)

    pids = "$(echo $server $(cat /proc/$server/task/$server/children) | tr ' ' ,)"
    attach = f"{quoted(recorder)} -p {pids}" if recorder else "sleep 99"
    script = f"""{quoted(server.command)} & server=$!; sleep 1
        {attach} &
        recorder=$!; sleep 0.5; {quoted(server.client(1))} >/dev/null; sleep 1
        '{timer}' {quoted(server.client(2))}; status=$?
        kill $recorder; wait $recorder; kill $server; wait; exit $status"""
    return ["sh", "-c", script]


def measure_throughput(bench: Bench, name: str, make: Maker) -> None:
    timer = compile_timer(bench)
    heap: Command = [bench.weft, "record", "-o", bench.trace, "--heap-sample", "512k"]
    recorders: dict[str, Command] = {
        "plain": [], "--every": continuous(bench, "2s"), "--heap-sample": [*heap, "--no-sample"]}
    if shutil.which("perf"):
        recorders["perf"] = perf(bench)
    rounds = []
    for _ in range(ROUNDS):
        servers = [make(folder_for(bench, f"{name}{index}")) for index in range(len(recorders))]
        rounds.append(run_in_lockstep({
            case: session(timer, server, recorder)
            for (case, recorder), server in zip(recorders.items(), servers) if server}))
    for case in list(recorders)[1:]:
        bench.show(f"{name}: throughput under {case}",
                   [each["plain"].own_s / each[case].own_s for each in rounds], "x",
                   at_least={"--every": 0.99, "--heap-sample": 0.95}.get(case))


@contextmanager
def running(command: Command) -> Iterator[int]:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        time.sleep(1)
        yield process.pid
    finally:
        process.terminate()
        process.wait()


def cpu_s(pid: int) -> float:
    """With all its descendants, living or waited for."""
    try:
        tasks = list(Path(f"/proc/{pid}/task").iterdir())
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9 +
                (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK") +
                sum(cpu_s(int(child)) for task in tasks
                    for child in (task / "children").read_text().split()))
    except (FileNotFoundError, ProcessLookupError):
        return 0


def status_mb(pid: int, label: str) -> float:
    return int(re.findall(rf"{label}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) \
        * 1024 / MB


def measure_recorder(bench: Bench, name: str, server: Server) -> None:
    recorders: dict[str, Command] = {"weft": continuous(bench, "5s")}
    if shutil.which("perf"):
        recorders["perf"] = perf(bench)
    with running(server.command) as pid:
        for tool, recorder in recorders.items():
            workers = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            with running([*recorder, "-p", ",".join([str(pid), *workers])]) as recorder_pid:
                run(server.client(3))
                before = cpu_s(recorder_pid), cpu_s(pid)
                run(server.client(10))
                time.sleep(0.2)  # until the server has waited for its workers
                share = (cpu_s(recorder_pid) - before[0]) / (cpu_s(pid) - before[1])
                is_weft = tool == "weft"
                bench.show(f"{name}: {tool}'s CPU time, of the server's", [100 * share], "%",
                           at_most=1 if is_weft else None)
                bench.show(f"{name}: {tool}'s memory", [status_mb(recorder_pid, "VmHWM")], "MB",
                           at_most=150 if is_weft else None)


def measure_churn(bench: Bench) -> None:
    """CHURN_S=3600 gives the hour."""
    churn = "while :; do ls / | sort | gzip | wc -c >/dev/null; done"
    with running(["sh", "-c", churn]) as pid, \
            running([*continuous(bench, "2s"), "-p", str(pid)]) as recorder:
        sizes = []
        for _ in range(2):
            time.sleep(CHURN_S / 2)
            sizes.append(status_mb(recorder, "VmHWM"))
    bench.show(f"{CHURN_S} s of short processes: the recorder's memory", sizes[1:], "MB",
               at_most=150)
    bench.show("its growth in the second half", [sizes[1] / sizes[0]], "x", at_most=1.1)


def measure(bench: Bench) -> None:
    for name, make in SERVERS.items():
        server = make(folder_for(bench, f"{name}0"))
        if not server:
            bench.skip(name, "it or its client is not installed")
            continue
        measure_recorder(bench, name, server)
        measure_throughput(bench, name, make)
    measure_churn(bench)

"""The same zones under uftrace and LTTng-UST, and in Tracy's client."""
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterator

from bench_zones import SOURCE, thread_ns
from measure import COMPAT, MB, PROGRAMS, Bench, Run, interleave, ratios, run

ZONES = 2_000_000


def folder_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@contextmanager
def lttng_daemon(home: Path) -> Iterator[list[str]]:
    """Gives the prefix for its commands. As root it would take over the machine's own sockets."""
    home.mkdir()
    home.chmod(0o777)
    home.parent.chmod(0o755)
    prefix = ["env", f"LTTNG_HOME={home}"]
    if os.geteuid() == 0:
        prefix += ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    daemon = subprocess.Popen([*prefix, "lttng-sessiond", "--no-kernel", "--quiet"])
    try:
        for _ in range(100):
            if subprocess.run([*prefix, "lttng", "--no-sessiond", "list"],
                              capture_output=True).returncode == 0:
                break
            time.sleep(0.1)
        yield prefix
    finally:
        daemon.terminate()
        daemon.wait()


def under_lttng(prefix: list[str], program: Path, output: Path) -> Run:
    shutil.rmtree(output, ignore_errors=True)
    for words in (f"create zones --output {output}",
                  "enable-channel -u --blocking-timeout=inf --subbuf-size=4M all",
                  "enable-event -u -c all zones:*", "start"):
        run([*prefix, "lttng", "--no-sessiond", *words.split()])
    result = run([*prefix, program, str(ZONES)], env={"LTTNG_UST_ALLOW_BLOCKING": "1"})
    run([*prefix, "lttng", "--no-sessiond", "destroy"])
    return result


def compare(bench: Bench, name: str, peer: Callable[[], Run], output: Path) -> None:
    static = bench.compile("static", SOURCE, bench.static_library)
    runs = interleave({"weft": lambda: bench.record([], [static, str(ZONES)]), "peer": peer})
    bench.show(f"{name}: a zone on its thread", thread_ns(runs["peer"]), "ns")
    bench.show(f"{name}: that over weft's",
               ratios(thread_ns(runs["peer"]), thread_ns(runs["weft"])), "x")
    bench.show(f"{name}: file", [folder_bytes(output) / ZONES], "B/zone")


def compare_with_tracy(bench: Bench) -> None:
    """With no collector, which is not packaged, the client keeps all zones in the program."""
    prefix = bench.build.parent / "tracy"
    # The client announces itself on the network, so it gets one of its own.
    offline = ["unshare", "--map-root-user", "--net"]
    if not (prefix / "lib" / "libTracyClient.so").exists():
        bench.skip("Tracy", "conda-forge's tracy-profiler-client is not installed")
        return
    if subprocess.run([*offline, "true"], capture_output=True).returncode:
        bench.skip("Tracy", "this user may not make a network namespace")
        return

    def build(name: str, headers: Path, libraries: Path, library: str) -> Path:
        return bench.compile(name, SOURCE, f"-I{headers}", "-include", PROGRAMS / "as_tracy.h",
                             f"-L{libraries}", f"-Wl,-rpath,{libraries}", f"-l{library}")

    theirs = build("tracy", prefix / "include" / "tracy", prefix / "lib", "TracyClient")
    ours = build("as-tracy", COMPAT, bench.build / "lib", "weft")
    runs = interleave({"weft": lambda: bench.record([], [ours, str(ZONES)]),
                       "peer": lambda: run([*offline, theirs, str(ZONES)])})
    bench.show("Tracy, shared: a zone on its thread", thread_ns(runs["peer"]), "ns")
    bench.show("Tracy, shared: that over weft's",
               ratios(thread_ns(runs["peer"]), thread_ns(runs["weft"])), "x", at_least=1)
    bench.show("Tracy: memory of the program",
               [each.peak_bytes / MB for each in runs["peer"]], "MB")


def measure(bench: Bench) -> None:
    compare_with_tracy(bench)
    if shutil.which("uftrace"):
        program = bench.compile("uftraced", SOURCE, "-DWEFT_DISABLE", "-pg")
        data = bench.scratch / "uftrace.data"
        compare(bench, "uftrace",
                lambda: run(["uftrace", "record", "-d", data, program, str(ZONES)],
                            env={"GMON_OUT_PREFIX": f"{data}-gmon"}), data)
    else:
        bench.skip("uftrace", "not installed")
    if shutil.which("lttng-sessiond"):
        traced = bench.compile("lttng-zones", SOURCE, "-iquote", PROGRAMS / "lttng", "-DWEFT_H",
                               "-include", PROGRAMS / "lttng" / "weft.h", "-llttng-ust", "-ldl")
        output = bench.scratch / "lttng" / "trace"
        with lttng_daemon(output.parent) as prefix:
            compare(bench, "LTTng-UST", lambda: under_lttng(prefix, traced, output), output)
    else:
        bench.skip("LTTng-UST", "not installed")

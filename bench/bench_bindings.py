"""What a zone of the Rust crate costs beside one in C, and one of Tracy's macros likewise."""
import sys

from bench_zones import SOURCE, ZONES, record_whole, thread_ns
from measure import COMPAT, PROGRAMS, ROOT, Bench, interleave, ratios, run

CRATE = ROOT / "bindings" / "rust"


def measure(bench: Bench) -> None:
    rustc = ["rustc", "--edition=2021", "-Copt-level=3", f"-L{bench.build}/lib",
             f"-L{bench.scratch}", f"--out-dir={bench.scratch}"]
    run([*rustc, "--crate-type=rlib", "--crate-name=weft", CRATE / "src" / "lib.rs"])
    for kind in "bin", "cdylib":
        run([*rustc, f"--crate-type={kind}", f"--extern=weft={bench.scratch}/libweft.rlib",
             CRATE / "examples" / "cost.rs"])
    in_c = bench.compile("static", SOURCE, bench.static_library)
    in_tracy = bench.compile("tracy", SOURCE, f"-I{COMPAT}", "-include", PROGRAMS / "as_tracy.h",
                             bench.static_library)
    load = f"import ctypes; ctypes.CDLL('{bench.scratch}/libcost.so').measure_zones({ZONES})"
    runs = interleave({
        "C": lambda: record_whole(bench, str(in_c)),
        "Tracy's macros": lambda: record_whole(bench, str(in_tracy)),
        "Rust, executable": lambda: record_whole(bench, str(bench.scratch / "cost")),
        "Rust, cdylib": lambda: record_whole(bench, sys.executable, "-c", load),
    })
    c_ns = thread_ns(runs.pop("C"))
    bench.show("a zone in C", c_ns, "ns")
    for name, results in runs.items():
        bench.show(name, ratios(thread_ns(results), c_ns), "x C",
                   at_most=1.3 if "Rust" in name else 1.1)

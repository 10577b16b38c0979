"""The Rust crate, and the bindings for Vala and Genie."""
import fcntl
import sys
from pathlib import Path

import pytest

from calling import needs_library
from harness import BUILD, PROGRAMS, ROOT, needs, release_only, run

pytestmark = release_only
CRATE = ROOT / "bindings" / "rust"
needs_crates = pytest.mark.skipif(
    not list(Path("/usr/share/cargo/registry").glob("tracing-subscriber-*")),
    reason="not installed: Debian's librust-tracing-subscriber-dev")


def example(name, features):
    with open(CRATE / "Cargo.toml") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the tests share one folder
        run([ROOT / "scripts" / "cargo", "build", "--example", name, "--features", features],
            env={"WEFT_LIB_DIR": str(BUILD / "lib")}, timeout=600)
    return ROOT / "build" / "rust" / "target" / "debug" / "examples" / name


@needs_crates
def test_rust_macros_and_layer(weft):
    trace = weft.record_unchanged(example("requests", "tracing"))
    assert trace.losses() == {}
    assert trace.rows("SELECT DISTINCT name, depth, text, value, color, file FROM zones WHERE "
                      "name IN ('parse', 'count') ORDER BY depth") == [
        ("parse", 1, 'body="a b c"\nwords=3', None, None, "examples/requests.rs"),
        ("count", 2, "5 bytes", 3, 0x336699, "examples/requests.rs")]
    assert trace.zone_counts().items() >= {("round 0", 1), ("round 1", 1), ("count", 3)}
    assert trace.value("SELECT count(*) FROM zones JOIN stacks USING (stack) "
                       "WHERE stacks.function = 'requests::parse'") == 3
    assert trace.value("SELECT count(DISTINCT thread) FROM zones WHERE name = 'answer'") == 2
    assert trace.rows("SELECT name, text, ended FROM spans ORDER BY text") == [
        ("answer", f"request={number}\nwords=3", 1) for number in range(3)]
    # A span starts with its first poll, though only the second shows that it is asynchronous.
    assert trace.value("SELECT max(start_ns) FROM spans") < trace.value(
        "SELECT max(start_ns) FROM zones WHERE name = 'count'")
    assert trace.rows("SELECT text FROM messages ORDER BY time_ns") == [
        *((f"INFO answered request={number}",) for number in range(3)), ("done after 2 rounds",)]
    assert trace.rows("SELECT value FROM counters") == [(3,), (3,), (0,)]
    assert trace.value("SELECT count(*) FROM frames WHERE name = 'round'") == 2


@pytest.mark.slow
@needs_crates
def test_rust_instrument_attribute(weft):
    trace = weft.record_unchanged(example("instrumented", "tracing,tracing/attributes"))
    assert trace.rows("SELECT DISTINCT name, depth, text FROM zones ORDER BY depth") == [
        ("fetch", 0, 'key="answer"'), ("double", 1, "number=21")]
    assert trace.rows("SELECT name, ended FROM spans") == [("fetch", 1)]
    assert trace.rows("SELECT text FROM messages") == [("INFO return=42",)]


@needs("/usr/bin/rustc")
@pytest.mark.parametrize("is_disabled", [False, True])
def test_rust_in_a_cdylib(weft, is_disabled):
    rustc = ["/usr/bin/rustc", "--edition=2021", "-Dwarnings", f"--out-dir={weft.folder}",
             '--cfg=feature="disable"' if is_disabled else f"-L{weft.prefix}/lib"]
    run([*rustc, "--crate-type=rlib", "--crate-name=weft", CRATE / "src" / "lib.rs"])
    run([*rustc, "--crate-type=cdylib", f"--extern=weft={weft.folder}/libweft.rlib",
         CRATE / "examples" / "cost.rs"])
    trace = weft.record(sys.executable, "-c",
                        "import ctypes; ctypes.CDLL('./libcost.so').measure_zones(1000)")
    assert trace.zone_counts() == ({} if is_disabled else {"empty": 1000})


@needs("valac")
@needs_library("libEGL_mesa.so.0")
def test_genie_zones_around_gl_calls(weft, software_renderer):
    run(["valac", "-g", f"--vapidir={weft.prefix}/share/vala/vapi", "--pkg=weft", "-X", "-lEGL",
         "-X", "-lGLESv2", "--output=clearing", PROGRAMS / "gles.vapi", PROGRAMS / "clearing.gs"],
        cwd=weft.folder, env={"PKG_CONFIG_PATH": f"{weft.prefix}/lib/pkgconfig"})
    trace = weft.record_unchanged(weft.folder / "clearing", options=["--gl", "--gpu"],
                                  env={"LD_LIBRARY_PATH": f"{weft.prefix}/lib"})
    assert trace.result.stdout.split() == ["0", "51", "102"]
    assert trace.losses() == {}
    assert trace.zone_counts() == {
        "draw": 3, "read 1": 1, "read 2": 1, "begun": 1, "genie again": 1}
    assert trace.rows("SELECT text, value, file LIKE '%clearing.gs', line FROM zones "
                      "WHERE name = 'draw' AND ended") == [
        (f"frame {n}", n, 1, 6) for n in range(3)]
    assert trace.rows(
        "SELECT z.name, c.name, count(*) FROM calls c JOIN zones z ON c.start_ns BETWEEN "
        "z.start_ns AND z.start_ns + z.dur_ns AND z.depth = 0 GROUP BY 1, 2") == [
        ("draw", "glClear", 3), ("draw", "glClearColor", 3), ("draw", "glReadPixels", 2)]
    assert trace.value("SELECT count(*) FROM gpu_zones WHERE name = 'clear'") == 3
    for table, count in dict(counters=2, allocations=1, spans=1, flows=3, messages=1).items():
        assert trace.value(f"SELECT count(*) FROM {table}") == count

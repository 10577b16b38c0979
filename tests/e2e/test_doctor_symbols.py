"""weft doctor FILE: symbols that two loaded files define."""
import json
import os
import signal
import sys
import sysconfig

import pytest

from calling import library, needs_library
from harness import needs, run
from sampling import needs_perf

PYTHON_HEADERS = sysconfig.get_path("include")
LINK_ALL = "-Wl,--no-as-needed"
BROKEN = ["-DWRAPPER=1", "-Wno-infinite-recursion"]


def part(weft, name, *flags):
    return library(weft, "clashing.c", LINK_ALL, *flags, name=f"lib{name}.so")


def program(weft, *flags):
    return weft.compile("clashing.c", "-DPROGRAM", LINK_ALL, *flags, link=None, name="program")


def clashes(weft, path, *options):
    """By symbol: who wins, who loses, who is captured, and whether the winner calls itself."""
    report = json.loads(weft.run("doctor", path, "--format", "json", *options).stdout)
    base = os.path.basename
    return {row["symbol"]: (base(row["winner"]), base(row["loser"]),
                            [base(file) for file in (row["captured"] or "").split(", ") if file],
                            row["calls_itself"]) for row in report["clashes"]}


def test_a_captured_library_is_named_and_normal_overrides_are_not(weft):
    path = program(weft, part(weft, "rival", "-DRIVAL"), part(weft, "real", "-DREAL"))
    assert run([path]).stdout.startswith("2 1\n")
    assert clashes(weft, path) == {"helper": ("librival.so", "libreal.so", ["libreal.so"], False)}
    assert {"malloc", "replaceable", "copied"} < set(clashes(weft, path, "--all"))


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-plt", "-O2 -fvisibility=hidden"])
@pytest.mark.parametrize("in_library", [False, True], ids=["program", "library"])
def test_a_wrapper_that_calls_itself_is_caught(weft, flags, in_library):
    wrapper = [*BROKEN, *flags.split(), part(weft, "real", "-DREAL")]
    path = part(weft, "wrapper", *wrapper) if in_library else program(weft, *wrapper)
    assert clashes(weft, path) == {"glAttachShader": (path.name, "libreal.so", [path.name], True)}
    assert "Calls itself" in weft.run("doctor", path).stdout


def test_a_sound_wrapper_is_listed_without_alarm(weft):
    real = part(weft, "real", "-DREAL")
    path = program(weft, part(weft, "wrapper", "-DWRAPPER=2"), real)
    assert "attached 2 to 1" in run([path]).stdout
    assert clashes(weft, path) == {
        "glAttachShader": ("libwrapper.so", "libreal.so", ["program"], False)}


@needs_perf
@needs_library("libGLESv2.so")
@pytest.mark.skipif(not os.path.exists(f"{PYTHON_HEADERS}/Python.h"), reason="no Python.h")
def test_a_trace_leads_to_the_library_of_a_python_extension(weft):
    wrapper = part(weft, "wrapper", *BROKEN, "-lGLESv2")
    library(weft, "clashing.c", "-DEXTENSION", f"-I{PYTHON_HEADERS}", wrapper, name="shaders.so")
    trace = weft.record(sys.executable, "-c", "import shaders", status=128 + signal.SIGABRT)
    assert clashes(weft, sys.executable) == {}
    winner, loser, captured, calls_itself = clashes(weft, trace.path)["glAttachShader"]
    assert (winner, calls_itself) == ("libwrapper.so", True) and loser.startswith("libGLESv2.so")
    assert sorted(captured) == ["libwrapper.so", "shaders.so"]


@pytest.mark.parametrize("name", ["sh", pytest.param("sqlite3", marks=needs("sqlite3")),
                                  pytest.param("glmark2", marks=needs("glmark2"))])
def test_sound_programs_are_found_in_the_path_and_have_no_clash(weft, name):
    assert weft.run("doctor", name).stdout.startswith("No clash")


def test_what_cannot_be_checked_is_said(weft):
    real = part(weft, "real", "-DREAL")
    path = program(weft, real)
    (weft.folder / "text").write_text("words\n")
    (weft.folder / "cut").write_bytes(path.read_bytes()[:2000])
    unsampled = weft.record("true", options=["--no-sample"]).path
    for name, cause in [("absent", "cannot read"), ("text", "not a program"), ("cut", "cut short"),
                        (unsampled, "without --no-sample")]:
        [line] = weft.run("doctor", name, status=1).stderr.splitlines()
        assert cause in line
    real.unlink()
    assert "does not find" in weft.run("doctor", path).stderr

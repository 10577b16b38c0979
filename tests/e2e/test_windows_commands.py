"""The commands that read a trace give under Windows what they give on Linux."""
import gzip
import json
import re
import signal
import urllib.request

import pytest

import harness
import wine
from harness import PROGRAMS, Trace, finish, needs, release_only, run, wait_until

pytestmark = release_only


@pytest.fixture
def trace(windows):
    program = windows.compile("windows/server.c", "-fno-optimize-sibling-calls")
    return windows.record(program, input="\n\n", options=["--heap", "--locks"])


def test_questions_have_the_same_answers(windows, weft, trace):
    name = trace.path.name
    for command in [
            ["query", name, "SELECT median(dur_ns) FROM zones WHERE 'é' || name REGEXP '^.r'"],
            ["query", name, "SELECT * FROM allocations JOIN stacks USING (stack)", "--from", "1ms",
             "--format", "csv"],
            ["why", name, "--zone", "request", "--format", "json"],
            ["annotate", name, "compute", "--asm", "--source", PROGRAMS],
            ["export", name, "--format", "chrome", "--thread", "server*", "-o", "-"],
            ["export", name, "--format", "folded", "-o", "-"]]:
        answer = windows.run(*command).stdout
        assert answer and answer == weft.run(*command).stdout, command
    listing = windows.run("annotate", name, "serve", "--asm", "--source", PROGRAMS).stdout
    assert "kept = malloc" in listing and re.search("call .*CreateThread", listing)
    assert trace.value("SELECT count(*) FROM stacks WHERE function = 'serve' "
                       "AND file GLOB '*/server.c' AND line")


def test_conversions_make_the_same_files(windows, weft, trace):
    for format in "perfetto", "pprof", "firefox", "html":
        windows.run("export", trace.path.name, "--format", format, "-o", f"w ü.{format}")
        weft.run("export", trace.path.name, "--format", format, "-o", f"l.{format}")
        made = [(weft.folder / f"{stem}.{format}").read_bytes() for stem in ("w ü", "l")]
        made = [gzip.decompress(file) if file[:2] == b"\x1f\x8b" else file for file in made]
        assert made[0] == made[1], format
    for _ in range(2):
        windows.run("export", trace.path.name, "--format", "parquet", "-o", "fleet")
    assert len(list(weft.folder.glob("fleet/zones/*.parquet"))) == 1
    windows.run("import", "w ü.pprof", "-o", "back.weft")
    total = ("SELECT sum(weight_ns) FROM samples JOIN stacks USING (stack) "
             "WHERE function = 'compute'")
    assert Trace(weft, weft.folder / "back.weft").value(total) == trace.value(total)
    with open(weft.folder / "l.pprof") as piped:
        assert "compute" in windows.run("report", "cpu", "-", stdin=piped).stdout
    assert not list(wine.PREFIX.glob("drive_c/users/*/Temp/weft-????????????????"))


def test_symbolize_amends_a_trace_of_a_stripped_program(windows):
    (windows.folder / "symbols").mkdir()
    whole = windows.compile("windows/server.c", "-Wl,--build-id", name="symbols/game.exe")
    run(["x86_64-w64-mingw32-strip", whole, "-o", windows.folder / "game.exe"])
    trace = windows.record("game.exe", input="\n")
    lines = "SELECT count(*) FROM stacks WHERE function = 'compute' AND line"
    assert not trace.value(lines)
    windows.run("symbolize", trace.path.name, "--symbols", "symbols")
    assert trace.value(lines) and not list(windows.folder.glob("*.replaced"))


def fetch(url):
    with urllib.request.urlopen(url, timeout=30) as reply:
        return reply.read().decode()


def zone_count(url):
    fetch(url + "api/version")
    zones = json.loads(fetch(url + "api/report?kind=zones"))["report"].get("zones", [])
    return sum(zone["count"] for zone in zones)


def test_the_viewer_serves_its_page_and_the_source(windows, trace):
    viewer = harness.start(["wine", windows.binary, "view", trace.path.name, "--no-open",
                            "--source", PROGRAMS], **windows.options())
    url = viewer.stdout.readline().strip()
    assert "<script" in fetch(url) and zone_count(url) == 2
    file = trace.value("SELECT DISTINCT file FROM stacks WHERE function = 'compute'")
    assert "visit_ledger" in fetch(f"{url}api/source?file={file}")
    with pytest.raises(urllib.error.HTTPError, match="403"):
        fetch(url[:-3] + "xx/")
    viewer.send_signal(signal.SIGINT)
    assert finish(viewer).returncode == 0


def test_the_viewer_follows_a_recording(windows):
    _, recorder = windows.start_recording(windows.compile("windows/server.c"), options=["--view"],
                                          env={"BROWSER": "hostname.exe"})
    url = re.search(r"viewing at (\S+)", recorder.stderr.readline())[1]
    for count in 1, 2:
        recorder.stdin.write("\n")
        recorder.stdin.flush()
        wait_until(lambda: zone_count(url) == count)
    recorder.stdin.close()
    while "the viewer goes on" not in recorder.stderr.readline():
        assert recorder.poll() is None
    assert zone_count(url) == 2
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(30) == 0
    recorder.stderr.read()  # ends when the viewer has


# Without its own macro, and with GNU's words made errors, Clang stands in for Microsoft's compiler.
PLAIN = ["-U__clang__", "-D__attribute__=@", "-D__asm__=@", "-D__atomic_load_n=@"]


@needs("clang", "lld-link")
@pytest.mark.parametrize("compiler", [[], PLAIN], ids=["clang-cl", "cl"])
@pytest.mark.parametrize("language", ["c", "c++"])
def test_programs_of_microsofts_abi_use_the_dll(windows, language, compiler):
    for name in ("atomic", "cassert", "cstring", "mutex", "shared_mutex", "utility", "stdio.h",
                 "stdlib.h", "string.h"):
        (windows.folder / name).write_text(f'#include "{PROGRAMS}/windows/bare_library.hpp"')
    run(["clang", "--target=x86_64-pc-windows-msvc", "-x", language, "-O2", "-gcodeview", "-g",
         "-Wall", "-Wextra", "-Werror", "-fno-exceptions", "-fno-threadsafe-statics",
         "-DTRACY_ENABLE", *compiler, f"-I{wine.BUILD}/include", "-isystem.",
         f"-I{wine.BUILD}/include/weft/compat", "-c", PROGRAMS / "windows/microsoft_abi.cpp", "-o",
         "marked.obj"], cwd=windows.folder)
    kernel = run(["x86_64-w64-mingw32-gcc-posix", "-print-file-name=libkernel32.a"]).stdout.strip()
    run(["lld-link", "/entry:start", "/subsystem:console", "/nodefaultlib", "/debug", "marked.obj",
         wine.BUILD / "lib/weft.lib", kernel], cwd=windows.folder)
    trace = windows.record_unchanged("marked.exe", options=["--locks"])
    assert trace.zone_counts() == {"step": 3, "by context": 3,
                                   **({"scoped": 3} if language == "c++" else {})}
    assert trace.value("SELECT max(text) FROM zones WHERE name = 'step'") == "2 of 2.5"
    assert trace.rows("SELECT pool, size FROM allocations") == [("short form", 4)]
    assert trace.value("SELECT name FROM lock_waits") == "busy_lock"

"""A probe in every function of real programs: the same output, and the counts of callgrind."""
import os
import platform
import re
from collections import Counter

import pytest

from calling import call_counts
from harness import BUILD, ROOT, needs, run

pytestmark = [pytest.mark.slow, needs("valgrind", "clang"),
              pytest.mark.skipif(platform.machine() != "x86_64", reason="compared only on x86-64")]

SOURCES = ROOT / "build" / "sources"
SQLITE = SOURCES / "sqlite" / "sqlite3.c"
PYTHON = ROOT / "build" / "pythons" / "3.13" / "bin" / "python3.13"
SQL = ("CREATE TABLE t(a, b); CREATE INDEX i ON t(b);"
       "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n WHERE x < 2000)"
       "INSERT INTO t SELECT x, printf('%x', x * 7919 % 997) FROM n;"
       "SELECT b, sum(a), rank() OVER (ORDER BY sum(a)) FROM t GROUP BY b LIMIT 20")
LUA = ("local t = {} for i = 1, 2000 do t[i] = tostring(i * 7919 % 997) end table.sort(t) "
       "print(#table.concat(t):gsub('1', 'ab'), pcall(error, 'x'), coroutine.wrap(math.abs)(-1))")


def needs_source(name):
    return pytest.mark.skipif(not (SOURCES / name).exists(), reason=f"no source of {name}")


def functions_by_address(program):
    """Under the names of weft's calls, in which a whole clone goes by its function."""
    names = {}
    for line in run(["nm", "--demangle", "--print-size", program]).stdout.splitlines():
        # The stubs of the C runtime's start files have no size.
        found = re.fullmatch(r"(\w+) \w+ [tTwW] (.*)", line)
        if found and ".cold" not in (name := found[2]):
            stem = re.split(r"( \[clone )?\.(isra|constprop)\.", name)[0]
            names.setdefault(int(found[1], 16), []).append(name if ".part." in name else stem)
    return names


def entries_by_callgrind(weft, program, *arguments):
    output = weft.folder / "callgrind.out"
    run(["valgrind", "--tool=callgrind", "--dump-instr=yes", "--compress-pos=no",
         "--compress-strings=no", f"--callgrind-out-file={output}", program, *arguments])
    entries, caller, callee = Counter(), None, None
    for line in output.read_text().splitlines():
        key, _, value = line.partition("=")
        if key == "ob":
            caller = value
        elif key == "cob":
            callee = value
        elif key == "calls":
            count, address = value.split()[:2]
            if (callee or caller) == str(program):
                entries[int(address, 16)] += int(count)
            callee = None
    return entries


def differences(weft, program, *arguments):
    """Of the probed functions that ran: how many there are, and those whose counts differ."""
    trace = weft.record_unchanged(program, *arguments,
                                  options=["--no-sample", "--probe", f"*@{program.name}"])
    counts, names, expected = call_counts(trace), functions_by_address(program), Counter()
    for address, count in entries_by_callgrind(weft, program, *arguments).items():
        if address in names:
            expected[max(names[address], key=counts.__contains__)] += count
    probed = expected.keys() & counts.keys()
    different = {name: (counts[name], expected[name])
                 for name in probed if counts[name] != expected[name]}
    print(f"{len(expected)} functions ran, {len(probed)} have probes, {len(different)} differ")
    assert len(probed) >= 0.95 * len(expected) and len(probed) > 50 and trace.losses() == {}
    return len(probed), different


def test_sqlite_from_gcc(weft):
    program = weft.compile("interprets.c", "-l:libsqlite3.a", "-lm", link=None)
    assert differences(weft, program, SQL)[1] == {}


def test_sqlite_from_clang(weft):
    program = weft.compile("interprets.c", SQLITE, "-w", "-g0", "-lm", compiler="clang", link=None)
    assert differences(weft, program, SQL)[1] == {}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_with_exceptions(weft, compiler):
    program = weft.compile("parses.cpp", "-std=c++17", "-w", compiler=compiler, link=None)
    assert differences(weft, program)[1] == {}


# These two hash addresses, which differ from run to run, and some counts with them.
@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=needs_source("lua"))])
def test_lua(weft, compiler):
    parts = ["-l:liblua5.4.a"] if compiler == "gcc" else [
        "-w", "-g0",
        *(path for path in SOURCES.glob("lua/src/*.c") if not path.name.startswith("lua"))]
    program = weft.compile("interprets.c", "-DLUA", "-I/usr/include/lua5.4", *parts, "-lm",
                           compiler=compiler, link=None)
    probed, different = differences(weft, program, LUA)
    assert len(different) < 0.05 * probed, different


@pytest.mark.skipif(not PYTHON.exists(), reason="not installed: conda-forge's Pythons")
def test_python(weft):
    probed, different = differences(weft, PYTHON, "-ISc", "import json; print(json.dumps([1.5]))")
    assert len(different) < 0.15 * probed, different


@needs_source("python")
def test_python_from_clang(weft):
    build = BUILD / "python-from-clang"
    if not (build / "python").exists():
        build.mkdir(exist_ok=True)
        run([SOURCES / "python/configure", "CC=clang", "OPT=-O2 -DNDEBUG"], cwd=build)
        run(["make", f"-j{os.cpu_count()}", "python", "pybuilddir.txt"], cwd=build)
    probed, different = differences(weft, build / "python", "-ISc",
                                    "import json; print(json.dumps([1.5]))")
    assert len(different) < 0.15 * probed, different

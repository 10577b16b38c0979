"""Every source at once on real programs: they behave as without weft, and nothing is lost."""
import hashlib
import re
import shutil
import signal

import pytest

from calling import call_counts
from harness import ROOT, TIMEOUT, needs, release_only, run
from viewing import needs_page, viewing

pytestmark = needs_page

SOURCES = ["--heap", "--waits", "--locks", "--gl"]
EVERY_CALL = [*SOURCES, "--calls", "*"]
REPORTS = "summary zones frames cpu waits locks fibers spans flows heap leaks calls gpu".split()
PROFILES = "cpu waits zones peak bytes allocations".split()


def assert_viewer_answers(trace):
    with viewing(trace, "--sql-limit", f"{TIMEOUT}s") as client:
        facts = client.ask("trace")
        assert facts["warnings"] == []
        for route, listing in ("cells", "tracks"), ("points", "plots"):
            layers = {}
            for row in client.ask(listing)["rows"][:200]:
                layers.setdefault(row["layer"], []).append(f"{row['owner']}-0-{row['depth'] + 1}")
            assert client.cells(0, facts["end_ns"], 1000, route,
                                **{layer: "-".join(rows) for layer, rows in layers.items()})
        totals = {profile: client.ask("flame", profile=profile)["total"] for profile in PROFILES}
        assert totals["allocations"] >= facts["counts"]["allocations"] / 2 > 0
        assert client.ask("functions", profile="cpu")
        assert client.ask("zones") and client.ask("report", kind="locks")
        # Neighbouring samples share a box of the flame chart, and one of brief turns has several.
        [[calls, frames]] = client.ask("sql", sql="""
            SELECT (SELECT count(*) FROM calls WHERE name LIKE '%malloc%' OR args LIKE '%malloc%'),
                   count(*)
            FROM (SELECT stack FROM samples UNION ALL SELECT stack FROM waits
                  UNION ALL SELECT stack FROM lock_waits)
            JOIN stacks USING (stack) WHERE function LIKE '%malloc%'""")["rows"]
        boxes = client.ask("search", text="malloc")["matches"] - calls
        assert boxes >= 0 and (frames or not boxes)


def assert_whole(trace):
    """The heap's hooks and the calls' stubs see a malloc apart, so each checks the other."""
    assert trace.losses() == {}
    # esbuild is linked statically, and `echo | grep -q` may end in SIGPIPE.
    assert trace.rows(f"""
        SELECT command FROM processes WHERE untraced IS NOT NULL AND command NOT LIKE '%/esbuild%'
        OR ending NOT IN ('exited', 'replaced') AND signal IS NOT {signal.SIGPIPE.value}""") == []
    [(mallocs, found)] = trace.rows("""
        SELECT count(*), sum(EXISTS (
            SELECT 1 FROM allocations a WHERE a.address = c.result AND a.thread = c.thread
            AND a.time_ns BETWEEN c.start_ns AND c.start_ns + c.dur_ns))
        FROM calls c WHERE name = 'malloc' AND result""")
    assert mallocs == found > 0
    for kind in REPORTS:
        result = trace.weft.run("report", kind, trace.path)
        assert result.stdout and result.stderr == "", kind
    assert_viewer_answers(trace)
    return call_counts(trace)


REDIS = """
    rm -f socket dump.rdb
    redis-server --port 0 --unixsocket socket --save '' --logfile /dev/null &
    until redis-cli -s socket ping > /dev/null 2>&1; do sleep 0.05; done
    redis-benchmark -s socket -c 4 -n 1000 -t incr,lpush --csv | cut -d , -f 1
    redis-cli -s socket get counter:__rand_int__
    redis-cli -s socket llen mylist
    redis-cli -s socket bgsave
    until [ -e dump.rdb ] && redis-cli -s socket info persistence | grep -q bgsave_in_progress:0
    do sleep 0.05; done
    redis-cli -s socket shutdown nosave
    wait $!"""


@release_only
@needs("redis-server", "redis-benchmark")
def test_redis_under_its_benchmark(weft):
    trace = weft.record_unchanged("sh", "-c", REDIS, options=EVERY_CALL)
    assert '"LPUSH"\n1000\n1000\n' in trace.result.stdout
    counts = assert_whole(trace)
    assert min(counts["read"], counts["write"]) >= 2000


PYTHON = """
import ctypes, hashlib, os, sqlite3, subprocess, sys, threading, zlib
def work():
    for _ in range(250):
        os.getpgrp()
    hashlib.sha1(zlib.compress(bytes(range(256)) * 1000))
threads = [threading.Thread(target=work) for _ in range(4)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
print(subprocess.check_output(["echo", "child"]), ctypes.CDLL(None).abs(-3),
      sqlite3.connect(":memory:").execute("SELECT 6 * 7").fetchall())
sys.exit(3)
"""


def test_python_with_threads_extensions_and_a_child(weft):
    trace = weft.record_unchanged("/usr/bin/python3", "-c", PYTHON, options=EVERY_CALL)
    counts = assert_whole(trace)
    assert (trace.result.returncode, counts["getpgrp"], counts["pthread_create"]) == (3, 1000, 4)


GIT = """
    set -e
    rm -rf repository; git init -q -b main repository; cd repository
    cp -r "$0" .; git add .
    git -c user.name=n -c user.email=e commit -q -m first
    git repack -q -a -d --threads=2
    git log --stat; git grep --threads=4 -c return
    git grep 'no such text'"""


@release_only
@needs("git")
def test_git(weft):
    date = "2020-01-01T00:00:00Z"
    trace = weft.record_unchanged(
        "sh", "-c", GIT, ROOT / "src" / "tool" / "base", options=EVERY_CALL,
        env={"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date, "HOME": str(weft.folder)})
    files = len(list((ROOT / "src" / "tool" / "base").rglob("*.[ch]")))
    assert trace.result.returncode == 1 and assert_whole(trace)["deflateInit_"] >= files


NODE = """
const { Worker } = require("worker_threads");
for (let i = 0; i < 1000; i++) process.getegid();
require("zlib").gzip(JSON.stringify([...Array(20000).keys()]), (_, packed) => {
  console.log(packed.length, require("child_process").execSync("echo child").toString());
  new Worker("console.log('worker')", { eval: true }).on("exit", () => process.exit(4));
});
"""


# Node.js spends millions of calls on its start, so the commonest are left out.
@release_only
@needs("node")
def test_node_with_a_worker_and_a_child(weft):
    trace = weft.record_unchanged("node", "-e", NODE,
                                  options=[*SOURCES, "--calls", "*,!str*,!mem*,!pthread_rw*,!free"])
    assert trace.result.returncode == 4 and assert_whole(trace)["getegid"] >= 1000


@release_only
@needs("Xvfb", "glmark2")
def test_glmark2(weft, software_renderer, display):
    trace = weft.record_unchanged("glmark2", "--validate", "-b", "texture", env=display,
                                  options=[*SOURCES, "--calls", "*,!str*,!mem*,!free"])
    assert "Validation: Success" in trace.result.stdout
    assert assert_whole(trace)["glDrawArrays"] == 1


def digests(paths):
    return {path: hashlib.sha1(path.read_bytes()).digest() for path in paths}


def compilations(trace):
    return trace.value("SELECT count(*) FROM processes WHERE command GLOB '*/cc1 *' "
                       "AND ending = 'exited'")


@release_only
@needs("make")
def test_make_of_a_few_of_these_sources(weft):
    objects = [weft.folder / f"{name}.o" for name in ("array", "error", "memory")]
    command = ["make", "-j", "-B", f"VPATH={ROOT}/src/tool/base", "CC=/usr/bin/gcc",
               f"CFLAGS=-O2 -D_GNU_SOURCE -I{ROOT}/src/tool -I{ROOT}/src/common",
               *(path.name for path in objects)]
    plain = run(command, cwd=weft.folder, env={"MAKEFLAGS": ""})
    expected = digests(objects)
    trace = weft.record(*command, options=EVERY_CALL, env={"MAKEFLAGS": ""})
    assert (trace.result.stdout, digests(objects)) == (plain.stdout, expected)
    assert compilations(trace) == len(objects)
    assert_whole(trace)


@pytest.mark.slow
def test_make_of_the_whole_project(weft):
    source = weft.folder / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(
        ".git", "build", "node_modules", "target", "__pycache__"))
    command = ["make", "-j", "-C", source]
    options = dict(timeout=3600, env={"CCACHE_DISABLE": "1", "MAKEFLAGS": ""})

    def outcome(result):
        """Steps end in any order, and CMake says how long it took."""
        lines = sorted(re.sub(r"^\[\d+/\d+\]|\([\d.]+s\)$", "", line)
                       for line in result.stdout.splitlines())
        built = source / "build" / "release"
        files = digests([built / "bin" / "weft", *built.rglob("*.o"), *built.glob("lib/**/*.so")])
        shutil.rmtree(built)
        return lines, files

    lines, files = outcome(run(command, **options))
    trace = weft.record(*command, options=[*SOURCES, "--calls", "*,!str*,!mem*,!free"], **options)
    assert outcome(trace.result) == (lines, files)
    assert compilations(trace) >= sum("Building C object" in line for line in lines) > 200
    assert_whole(trace)

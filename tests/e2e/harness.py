"""Builds test programs, records them, and reads the traces back through the weft command."""
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
WORKLOADS = ROOT / "bench" / "workloads"
BUILD = Path(os.environ.get("WEFT_BUILD", ROOT / "build" / "release")).resolve()
SETTINGS = (BUILD / "CMakeCache.txt").read_text()
FINDS_RACES = "WEFT_SANITIZE_THREADS:BOOL=ON" in SETTINGS
SANITIZED = FINDS_RACES or "WEFT_SANITIZE:BOOL=ON" in SETTINGS
TIMEOUT = int(os.environ.get("WEFT_TEST_TIMEOUT", "120"))
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wcast-qual", "-Werror"]

# A prefix that runs a command without privileges, whoever runs the tests.
AS_ORDINARY_USER = (
    ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else [])

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
release_only = pytest.mark.skipif(SANITIZED, reason="slow, and the release build has run it")

# The kernel's records and the runtime's each describe threads and processes, so both are tried.
both_ways = pytest.mark.parametrize("sources", [[], ["--no-sample"]], ids=["sampled", "unsampled"])


def needs(*commands):
    missing = [command for command in commands if not shutil.which(command)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {' '.join(missing)}")


def start(command, env=None, **options):
    """Starts a command in a session of its own. `env` adds to the environment."""
    defaults = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                    text=True, errors="surrogateescape", start_new_session=True)
    return subprocess.Popen([str(word) for word in command], env={**os.environ, **(env or {})},
                            **{**defaults, **options})


def finish(process, input=None, timeout=TIMEOUT):
    """Waits for a started command. If it hangs, its process group is killed."""
    try:
        stdout, stderr = process.communicate(input, timeout)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        raise
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(command, status=0, input=None, timeout=TIMEOUT, **options):
    """Runs a command and checks its exit status, unless `status` is None."""
    if input is not None:
        options["stdin"] = subprocess.PIPE
    result = finish(start(command, **options), input, timeout)
    assert status is None or result.returncode == status, \
        f"{result.args} gave {result.returncode}\n{result.stdout}\n{result.stderr}"
    return result


def wait_until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def columns(rows, *keys):
    """Some columns of a table of JSON, as tuples."""
    return [tuple(row[key] for key in keys) for row in rows]


class Trace:
    """A trace file. `result` is the run of `weft record` that made it, if any."""

    def __init__(self, weft, path, result=None):
        self.weft, self.path, self.result = weft, path, result

    def query(self, sql):
        return json.loads(self.weft.run("query", self.path, sql, "--format", "json").stdout)

    def rows(self, sql):
        return [tuple(row.values()) for row in self.query(sql)]

    def value(self, sql):
        [(value,)] = self.rows(sql)
        return value

    def report(self, kind, *options):
        return self.weft.run("report", kind, self.path, *options).stdout

    def report_json(self, kind, *options):
        return json.loads(self.report(kind, "--format", "json", *options))

    def zone_counts(self):
        return dict(self.rows("SELECT name, count(*) FROM zones GROUP BY name"))

    def losses(self):
        return dict(self.rows("SELECT kind, sum(count) FROM losses GROUP BY kind"))


class Weft:
    """An installed weft, and a folder for one test. Any user can reach both."""

    def __init__(self, prefix, programs, folder):
        self.prefix, self.programs, self.folder = prefix, programs, folder
        self.binary = prefix / "bin" / "weft"
        self.traces = 0

    def run(self, *arguments, prefix=(), **options):
        return run([*prefix, self.binary, *arguments], **{"cwd": self.folder, **options})

    def new_trace(self):
        self.traces += 1
        return Trace(self, self.folder / f"{self.traces}.weft")

    def record(self, *command, options=(), **run_options):
        trace = self.new_trace()
        trace.result = self.run("record", "-o", trace.path, *options, "--", *command, **run_options)
        return trace

    def start_recording(self, *command, options=(), **start_options):
        """Returns the trace, and the running recorder with pipes to the program."""
        trace = self.new_trace()
        return trace, start([self.binary, "record", "-o", trace.path, *options, "--", *command],
                            **{"cwd": self.folder, "stdin": subprocess.PIPE, **start_options})

    def record_unchanged(self, *command, options=(), prefix=(), **run_options):
        """Records, and checks that output and status are those of a run without weft."""
        plain = run([*prefix, *command], status=None, cwd=self.folder, **run_options)
        status = plain.returncode if plain.returncode >= 0 else 128 - plain.returncode
        trace = self.record(*command, options=options, prefix=prefix, status=status, **run_options)
        assert trace.result.stdout == plain.stdout
        own_lines = [line for line in trace.result.stderr.splitlines()
                     if not line.startswith("weft:")]
        assert own_lines == plain.stderr.splitlines()
        return trace

    def compile(self, source, *flags, link="static", compiler=None, name=None):
        """Builds tests/programs/SOURCE with -O2 -g. `link` is "static", "shared" or None.

        Builds are shared between tests. One with a `name` is the test's own, in its folder.
        """
        source = PROGRAMS / source
        compiler = compiler or ("g++" if source.suffix == ".cpp" else "gcc")
        libraries = self.prefix / "lib"
        linking = {"static": [libraries / "libweft.a"], None: [],
                   "shared": [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lweft"]}[link]
        command = [compiler, "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread",
                   "-D_GNU_SOURCE", f"-I{self.prefix}/include", source, *flags, *linking]
        output = self.folder / name if name else (
            self.programs / f"{hash(tuple(map(str, command))) % 2**48:x}" / source.stem)
        if name or not output.exists():
            output.parent.mkdir(exist_ok=True)
            run([*command, "-o", output], cwd=output.parent)
        return output

"""Builds Windows programs with MinGW, and records them with weft.exe under Wine."""
import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import harness

BUILD = Path(os.environ.get("WEFT_WINDOWS", harness.ROOT / "build" / "windows")).resolve()
PREFIX = harness.ROOT / "build" / "wine"
ENVIRONMENT = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # No offer to download .NET or a browser, no menu entries, and no debugger after a crash.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d",
    "WINEPATH": str(BUILD / "bin"),
    "LC_ALL": "C.UTF-8",
    "DISPLAY": "",
}


def boot():
    """Starts a server that lasts until shut_down(), as its programs would hold a test's pipes."""
    if not (shutil.which("wine") and (BUILD / "bin" / "weft.exe").exists()):
        pytest.skip("needs Wine and `make windows`")
    PREFIX.mkdir(parents=True, exist_ok=True)
    quiet = dict(env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    with open(PREFIX / "boot.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if harness.run(["wineserver", "-p600"], status=None, **quiet).returncode == 0:
            harness.run(["wine", "wineboot"], timeout=300, **quiet)


def shut_down():
    if (PREFIX / "boot.lock").exists():
        (PREFIX / "boot.lock").unlink()
        harness.run(["wineserver", "-k"], status=None, env=ENVIRONMENT)


class Windows:
    """weft.exe. Its traces are read by `weft`, which is Linux's, and lie in that one's folder."""

    def __init__(self, weft):
        self.weft, self.folder = weft, weft.folder
        self.binary = BUILD / "bin" / "weft.exe"

    def options(self, env=None, **options):
        return {"cwd": self.folder, "env": {**ENVIRONMENT, **(env or {})}, **options}

    def wine(self, *command, **options):
        """Runs a Windows program. Of its exit code, the status holds the low byte."""
        return harness.run(["wine", *command], **self.options(**options))

    def run(self, *arguments, **options):
        return self.wine(self.binary, *arguments, **options)

    def record(self, *command, options=(), **run_options):
        trace = self.weft.new_trace()
        trace.result = self.run("record", "-o", trace.path, *options, "--", *command, **run_options)
        return trace

    def start_recording(self, *command, options=(), **start_options):
        """Returns the trace, and the running recorder with pipes to the program."""
        trace = self.weft.new_trace()
        return trace, harness.start(
            ["wine", self.binary, "record", "-o", trace.path, *options, "--", *command],
            **self.options(stdin=subprocess.PIPE, **start_options))

    def record_unchanged(self, *command, options=(), **run_options):
        """Records, and checks that output and status are those of a run without weft."""
        plain = self.wine(*command, status=None, **run_options)
        trace = self.record(*command, options=options, status=plain.returncode, **run_options)
        assert trace.result.stdout == plain.stdout
        return trace

    def compile(self, source, *flags, link="static", threads="posix", name=None, cpp=False):
        """Builds tests/programs/SOURCE with -O2 -g. `link` is "static", "shared" or None.

        With "-shared" among the flags it is a DLL. Builds are shared between tests. One with a
        `name` is the test's own, in its folder.
        """
        source = harness.PROGRAMS / source
        driver = "g++" if cpp or source.suffix == ".cpp" else "gcc"
        linking = {"static": [BUILD / "lib" / "libweft.a"], None: [],
                   "shared": [BUILD / "lib" / "libweft.dll.a"]}[link]
        command = [f"x86_64-w64-mingw32-{driver}-{threads}", "-O2", "-g", "-Wall", "-Wextra",
                   "-Werror", "-static", "-D_GNU_SOURCE", f"-I{BUILD}/include", source, *flags,
                   *linking]
        file = source.stem + (".dll" if "-shared" in flags else ".exe")
        output = self.folder / name if name else (
            self.weft.programs / f"{hash(tuple(map(str, command))) % 2**48:x}" / file)
        if name or not output.exists():
            output.parent.mkdir(exist_ok=True)
            harness.run([*command, "-o", output], cwd=output.parent)
        return output

"""Every hook calls the version of the function that its caller asked for."""
import collections
import platform

import pytest

from calling import call_counts, library, needs_library
from harness import SANITIZED, run

FIRST = "GLIBC_2.2.5"
has_old_forms = pytest.mark.skipif(platform.machine() != "x86_64",
                                   reason="libc has one form of each function here")

# In a container, so that --waits is served by hooks, and these stand behind those of --locks.
SOURCES = {"core": [], "locks": ["--locks"], "waits": ["--waits"],
           "all": ["--locks", "--waits", "--heap", "--calls", "pthread_cond_*,posix_spawn*"]}


def definitions(path):
    """The address of each version of each function. The default's version starts with "@"."""
    found = collections.defaultdict(dict)
    for line in run(["nm", "--dynamic", "--defined-only", path]).stdout.splitlines():
        address, kind, symbol = line.split()
        name, _, version = symbol.partition("@")
        if kind != "A":
            found[name][version] = address
    return found


def test_hooks_have_the_versions_of_the_installed_libraries(weft, compiler="gcc"):
    hidden = {}
    for name in ("libc.so.6", "libstdc++.so.6"):
        hidden.update(definitions(run([compiler, f"-print-file-name={name}"]).stdout.strip()))
    hooks = [(path.name, name, versions) for path in weft.prefix.glob("lib/weft/libweft-*.so")
             for name, versions in definitions(path).items() if name in hidden]
    assert len(hooks) > 100
    for file, name, versions in hooks:
        where = f"{name} of {file}: see src/inprocess/hooks/linux/versions.cmake"
        assert len(set(versions.values())) == len(set(hidden[name].values())), where
        # What is newer than glibc 2.28 has no default, lest a program take it for being there.
        assert {v.lstrip("@") for v in versions} in (
            {""}, {v.lstrip("@") for v in hidden[name]}), where
        assert {v for v in versions if v.startswith("@")} <= set(hidden[name]), where


def asking_for(weft, version):
    if version != "none":
        flags = [f'-DFIRST="{FIRST}"'] if version == "first" else []
        return weft.compile("symbol_versions.c", *flags, link=None)
    unversioned = library(weft, "symbol_versions.c", "-nostdlib")
    run(["gcc", unversioned, "-o", weft.folder / "program"])
    return weft.folder / "program"


@has_old_forms
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("version, spawned", [("default", -1), ("first", 7), ("none", 7)])
def test_callers_get_the_form_that_they_asked_for(weft, container, version, spawned, source):
    script = weft.folder / "script"
    script.write_text("exit 7\n")
    script.chmod(0o755)
    trace = weft.record_unchanged(asking_for(weft, version), script, options=SOURCES[source],
                                  prefix=container)
    assert trace.result.stdout == 2 * "waited: 0\n" + 2 * f"spawned: {spawned}\n"
    if source == "all":
        counts = call_counts(trace)
        assert counts["pthread_cond_signal"] == 2 and counts["posix_spawnp"] == 1
        assert counts["pthread_cond_wait"] >= 1 <= counts["pthread_cond_timedwait"]


@pytest.mark.parametrize("binding", ["-Wl,-z,lazy", "-fno-plt"])
def test_a_namesake_with_a_version_of_its_own_keeps_its_callers(weft, container, binding):
    def build_library(exported):
        script = weft.folder / "own.map"
        script.write_text(f"OWN_1 {{ global: {exported}; local: *; }};")
        return library(weft, "namesakes.c", "-DLIBRARY", f"-Wl,--version-script={script}",
                       name="libown.so")
    program = weft.compile("namesakes.c", binding, build_library("pause"), link=None, name="p")
    build_library("pause; flock")  # the program has asked for libc's flock by now
    trace = weft.record_unchanged(program, options=["--waits", "--calls", "flock@libc,*@libown"],
                                  prefix=container)
    assert trace.result.stdout == "42 -1\n"
    assert call_counts(trace) == {"pause": 1, "flock": 1}
    trace = weft.record(program, options=["--calls", "*@libown"])
    assert call_counts(trace) == {"pause": 1}


@needs_library("libc_malloc_debug.so.0")
@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer refuses another preloaded library")
def test_an_allocator_without_default_versions_still_serves(weft):
    program = weft.folder / "traced"
    run(["gcc", "-xc", "-", "-o", program], input="""#include <mcheck.h>
        #include <stdlib.h>
        int main(void) { mtrace(); free(malloc(0x1234)); muntrace(); }""")
    trace = weft.record(program, options=["--heap"],
                        env={"LD_PRELOAD": "libc_malloc_debug.so.0", "MALLOC_TRACE": "log"})
    assert " 0x1234\n" in (weft.folder / "log").read_text()
    assert trace.value("SELECT count(*) FROM allocations WHERE size = 0x1234") == 1

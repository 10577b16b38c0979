"""The cache spares a recording inflating DWARF and listing the kernel, and changes no name."""
import bisect
import os
from pathlib import Path

import pytest

from harness import needs_root
from sampling import needs_perf
from test_symbols import assert_agrees_with_addr2line, assert_inlined_calls_are_named, build_shapes

pytestmark = needs_perf


@pytest.fixture
def cache(weft, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(weft.folder / "cache"))
    return weft.folder / "cache" / "weft"


@pytest.fixture
def program(weft):
    """Its compressed DWARF is large enough to be kept."""
    return build_shapes(weft, "-gz", "-fno-eliminate-unused-debug-types", "-include", "regex",
                        f"-Wl,--build-id=0x{'ca' * 20}", name="compressed_shapes")


def record_and_check(weft, program):
    trace = weft.record(program)
    assert_inlined_calls_are_named(trace)
    assert_agrees_with_addr2line(trace, program)


def test_an_entry_is_used_and_a_damaged_one_replaced(weft, cache, program):
    entry = cache / ("ca" * 20)
    record_and_check(weft, program)
    stored, inode = entry.read_bytes(), entry.stat().st_ino
    assert entry.stat().st_mode & 0o077 == 0
    os.utime(entry, (0, 0))
    record_and_check(weft, program)
    assert entry.stat().st_ino == inode and entry.stat().st_mtime > 0
    entry.write_bytes(stored.replace(b"add_row", b"add_raw"))
    record_and_check(weft, program)
    assert entry.read_bytes() == stored


def test_the_least_recently_used_entries_make_room(weft, cache, program):
    cache.mkdir(parents=True, mode=0o700)
    for age, name in enumerate(["oldest", "old", "recent"]):
        with open(cache / name, "wb") as file:
            file.truncate(200 << 20)
        os.utime(cache / name, (age, age))
    weft.record(program)
    assert {"old", "recent", "ca" * 20} <= set(os.listdir(cache))
    assert not (cache / "oldest").exists()


@pytest.mark.parametrize("case", ["switched off", "shared",
                                  pytest.param("foreign", marks=needs_root)])
def test_only_a_folder_of_ones_own_is_used(weft, cache, program, case, monkeypatch):
    cache.mkdir(parents=True, mode=0o700)
    if case == "switched off":
        monkeypatch.setenv("WEFT_NO_CACHE", "1")
    elif case == "shared":
        cache.chmod(0o777)
    else:
        os.chown(cache, 65534, 65534)
    assert_inlined_calls_are_named(weft.record(program))
    assert not os.listdir(cache)


@needs_root
def test_the_kernels_names_are_those_of_its_list(weft, cache):
    names = {}
    for address, kind, name, *_ in map(str.split, Path("/proc/kallsyms").read_text().splitlines()):
        if kind in "tTwW":
            names.setdefault(int(address, 16), set()).add(name)
    starts = sorted(names)
    for _ in range(2):
        trace = weft.record("dd", "if=/dev/urandom", "of=/dev/null", "bs=4k", "count=10000")
        frames = trace.rows("SELECT DISTINCT module_offset, function FROM stacks "
                            "WHERE module = '[kernel]' AND function != '[kernel]'")
        assert len(frames) > 5 and (cache / "kernel").exists()
        for address, function in frames:
            assert function in names[starts[bisect.bisect(starts, address % 2**64) - 1]]

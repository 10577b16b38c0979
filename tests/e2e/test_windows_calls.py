"""--locks, --calls and VirtualAlloc, through the DLL that weft.exe puts into a program."""
import pytest

from calling import call_counts, functions_of
from harness import release_only
from sampling import MS

pytestmark = release_only
AS_WRITTEN = ["-fno-builtin", "-fno-optimize-sibling-calls"]


def test_each_kind_of_lock_has_its_waiter_and_its_holder(windows):
    program = windows.compile("windows/locks.c", *AS_WRITTEN, "-lsynchronization", link=None)
    trace = windows.record_unchanged(program, options=["--locks", "--no-sample"])
    assert trace.result.stdout == "0 77 0 1460\n"
    waits = {wait["name"]: wait for wait in trace.query("SELECT * FROM lock_waits")}
    assert set(waits) >= {"section", "slim", "shared", "word"} and "guard" not in waits
    for name, holder in dict(section="hold_section", slim="hold_slim", shared="hold_slim",
                             word="hold_word").items():
        assert waits[name]["dur_ns"] > 20 * MS and waits[name]["acquired"]
        assert "main" in functions_of(trace, f"SELECT {waits[name]['stack']}")
        assert holder in functions_of(trace, f"SELECT {waits[name]['holder_stack']}")
    assert "hold_section" in functions_of(trace, f"SELECT {waits['section']['taken_at']}")


@pytest.fixture
def caller(windows):
    library = windows.compile("windows/called.cpp", "-DLIBRARY", "-shared", link=None,
                              name="called.dll")
    return windows.compile("windows/called.cpp", *AS_WRITTEN, library, link=None, name="Game.exe")


def test_calls_keep_their_values_and_their_exceptions(windows, caller):
    patterns = "game:*@called,lib_weigh(str label, double, int, float, int)->double,Sleep@KERNEL32"
    trace = windows.record_unchanged(caller, options=["--calls", patterns, "--call-stacks"])
    assert trace.result.stdout.count("caught 7") == 3
    counts = call_counts(trace, "name != 'Sleep'")
    assert counts == dict(lib_sum=1, lib_weigh=1, lib_vector=1, lib_triple=2, lib_call_back=3)
    assert call_counts(trace, "NOT ended") == {"lib_call_back": 3}
    assert trace.rows("SELECT args, result FROM calls WHERE name = 'lib_weigh'") \
        == [('label="flour", 1.5, -300, 20, 6', -464)]
    assert ("milliseconds=1",) in trace.rows("SELECT args FROM calls WHERE name = 'Sleep'")
    assert "main" in functions_of(trace, "SELECT stack FROM calls WHERE name = 'lib_sum'")


def test_every_call_beside_every_other_hook(windows, caller):
    trace = windows.record_unchanged(caller, options=["--calls", "*", "--heap", "--locks"])
    assert call_counts(trace)["lib_sum"] == 1 and trace.losses() == {}
    assert call_counts(trace)["malloc"] <= trace.value("SELECT count(*) FROM allocations")
    trace = windows.record_unchanged("cmd", "/c", "dir /b *.dll & echo done", options=["--calls=*"])
    assert len(call_counts(trace)) > 20


def test_committed_pages_are_a_pool(windows):
    trace = windows.record_unchanged(windows.compile("windows/pages.c", *AS_WRITTEN, link=None),
                                     options=["--heap", "--no-sample"])
    own = "FROM allocations WHERE pool = 'VirtualAlloc'"
    assert trace.value(f"SELECT sum(size) {own} AND freed_ns IS NULL") == 3 << 20
    assert trace.value(f"SELECT max(size) {own} AND freed_ns") == 8 << 20
    assert "grow_arena" in trace.report("heap", "--pool", "VirtualAlloc")

"""What waits were for: report io, and locks that are made of futexes and semaphores."""
import pytest

from explaining import in_each_setting, prefix  # noqa: F401
from harness import AS_ORDINARY_USER
from sampling import MS


@in_each_setting
def test_each_file_and_peer_has_its_bytes(weft, prefix):  # noqa: F811
    trace = weft.record(weft.compile("transfers.c", "-luring"), options=["--waits"], prefix=prefix)
    rows = {row["name"].removeprefix(f"{weft.folder}/"): row
            for row in trace.report_json("io")["targets"]}
    moved = {name: (row["read_bytes"], row["written_bytes"]) for name, row in rows.items()}
    expected = {"plain": (500, 7000), "printed": (30000, 30000), "reopened": (0, 3),
                "duplicated": (0, 13), "parent's": (0, 5)}
    for host, port in map(str.split, trace.result.stdout.splitlines()):
        if host == "ring":
            assert rows["io_uring"]["total_ns"] > 25 * MS
            continue
        host = f"[{host}]" if ":" in host else host
        expected |= {f"{host}:{port}": (0, 300), f"{host}, a client of port {port}": (300, 0)}
    assert {name: moved[name] for name in expected} == expected
    assert rows["plain"]["calls"] == 9
    assert trace.rows("SELECT operation, count(*) FROM io_calls WHERE name LIKE '%/plain' "
                      "GROUP BY 1") == [("read", 1), ("sync", 1), ("write", 7)]
    assert trace.report_json("io", "--sort", "bytes")["targets"][0]["name"].endswith("printed")


@pytest.mark.parametrize("options", [["--locks"], ["--waits"], ["--locks", "--no-sample"]])
def test_locks_of_futexes_and_semaphores_have_waiters_and_holders(weft, options):
    trace = weft.record(weft.compile("own_locks.c", link=None), options=options,
                        prefix=AS_ORDINARY_USER)
    report = trace.report_json("locks")
    assert {row["name"] for row in report["locks"]} == {"gate", "row"}
    assert report["other_locks"] == []
    assert dict(trace.rows("""
        SELECT name, function FROM lock_waits JOIN stacks ON stacks.stack = holder_stack
        WHERE depth = 0 AND holder != thread""")) == {"gate": "update", "row": "edit"}

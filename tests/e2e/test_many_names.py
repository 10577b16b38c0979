"""With very many names only the largest get statistics, and those are the same as ever."""
import pytest

from viewing import needs_page, viewing

NAMES = 90_000
ZONES = 1 + NAMES - NAMES // 1000 + sum(range(NAMES // 1000 + 1))


@pytest.fixture
def trace(weft):
    return weft.record(weft.compile("many_names.c"), NAMES)


def test_the_first_rows_are_those_of_the_whole_report(trace):
    for order in "self", "total", "count", "mean", "max":
        whole = trace.report_json("zones", "--sort", order)
        first = trace.report_json("zones", "--sort", order, "--top", "200")
        assert len(whole["zones"]) == NAMES + 1
        assert first == {**whole, "zones": whole["zones"][:200]} and first["count"] == ZONES
    assert f"of {NAMES + 1:,} names" in trace.report("zones")


@needs_page
def test_the_viewer_finds_any_name_and_keeps_the_sums(trace):
    with viewing(trace) as client:
        reply = client.ask("zones", sort="count", top=2, match="name 8", name="name 8001")
        assert [(zone["name"], zone["count"]) for zone in reply["zones"]] == [
            ("name 89000", 89), ("name 88000", 88)]
        assert reply["names"] == 11_111 and reply["chosen"]["name"] == "name 8001"
        flame = client.ask("flame", profile="zones")
        assert flame["count"] == ZONES and flame["total"] == reply["self_ns"]
        assert "[other names]" in {function["name"] for function in flame["functions"]}

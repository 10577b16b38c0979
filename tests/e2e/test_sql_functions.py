"""median, percentile and regexp, against Python's."""
import random
import re
import statistics

import pytest

from trace_format import Sketch


@pytest.fixture
def trace(weft):
    return Sketch().save(weft)


@pytest.mark.parametrize("count", [2, 3, 100, 1001])
def test_percentiles_interpolate(trace, count):
    draw = random.Random(count)
    values = [draw.randrange(-50, 500) for _ in range(count)]
    rows = ", ".join(f"({value})" for value in [*values, "NULL"])
    [found] = trace.rows(f"""SELECT median(column1), percentile(column1, 99),
        percentile(column1, 0), percentile(column1, 100) FROM (VALUES {rows})""")
    assert found == pytest.approx((statistics.median(values), statistics.quantiles(
        values, n=100, method="inclusive")[98], min(values), max(values)))


def test_no_rows_have_no_median(trace):
    assert trace.value("SELECT median(dur_ns) FROM zones") is None


def test_regexp_finds_what_python_finds(trace):
    for pattern in [r"^draw_\d+$", r"[\w.]+::(get|put)", r"a{2,3}\s", r"^.$", r"\[\d\]", "[^a-z]",
                    r"^\D+$", r"\W", r"a\t", r"\bb", r"(a)\1", r"[\S]", "(?i)DRAW"]:
        for text in ["draw_12", "draw_", "map.x::get", "aa b", "é", "x[3]", "", "a\t", "at"]:
            assert trace.value(f"SELECT '{text}' REGEXP '{pattern}'") == bool(
                re.search(pattern, text)), (pattern, text)


@pytest.mark.parametrize("expression, cause", [
    ("percentile(1, 101)", "from 0 to 100"), ("median('slow')", "take numbers"),
    ("'a' REGEXP '('", "regexp: "), ("'a' REGEXP '((a{999}){999}){999}'", "too large"),
    (f"'{'a' * 60}!' REGEXP '^(a+)+$'", "match limit")])
def test_a_wrong_argument_is_named(weft, trace, expression, cause):
    assert cause in weft.run("query", trace.path, f"SELECT {expression}", status=1).stderr

"""A query that is summed up by groups gives what SQLite gives from the rows one by one."""
import os
import random
import re
import shutil

import pytest

from harness import ROOT, Trace, run

NUMBERS = ["0", "1", "2", "30", "1000", "1e5", "2.5", "150e6", ".5", "0x10", "-1", "'1'", "NULL"]
TABLES = {  # the fixture, and columns with few values and with many
    "zones": ("0.1.0c-busy", "name thread depth text file ended reentered line",
              "dur_ns self_ns start_ns end_ns value stack depth thread"),
    "samples": ("0.1.0c-samples", "thread cpu in_kernel event", "time_ns weight_ns stack cpu"),
    "calls": ("0.1.0c-calls", "name thread depth ended", "dur_ns self_ns start_ns depth"),
    "allocations": ("0.1.0c-heap", "pool thread", "size time_ns freed_ns stack")}


def both_ways(trace, sql):
    """An alias for the table keeps the query off the groups."""
    assert sql.count("FROM") == 1
    return [trace.weft.run("query", trace.path, each, "--format", "csv").stdout
            for each in (sql, re.sub(r"FROM (\w+)", r"FROM \1 AS t", sql))]


def random_query(choose, table):
    few, many = (columns.split() for columns in TABLES[table][1:])

    def comparison():
        return choose([f"{choose(many)} {choose('< <= = == != <> >= >'.split())} {choose(NUMBERS)}",
                       f"{choose(many)} > {choose(NUMBERS)}", f"{choose(few)} IS NOT NULL",
                       f"{choose(many)} {choose(['', 'NOT'])} BETWEEN {choose(NUMBERS)} AND 2e8",
                       f"{choose(many)} / 1000 * 2 < {choose(NUMBERS)}"])

    def condition():
        return choose(["{}", "{} AND {}", "{} OR {} AND {}", "NOT {} AND {}", "({} OR {}) AND {}",
                       "CASE WHEN {} AND {} THEN 0 ELSE 1 END", "{} = {}", "({}) = '1' AND {}"]
                      ).format(*(comparison() for _ in range(3)))

    keys = [choose([choose(few), choose(few), f"{choose(many)} / {choose(['7', '50000000'])}",
                    comparison()]) for _ in range(choose([0, 1, 1, 2]))]
    sums = [choose(["count(*)", f"count(DISTINCT {choose(few)})", f"max({choose(few)})",
                    f"round(avg({choose(many)}), 2)", f"median({choose(many)})",
                    f"percentile({choose(many)}, {choose(['0', '33.3', '99', '100'])})",
                    *(f"{name}({choose(many)})" for name in "count sum total min max".split())])
            for _ in range(3)]
    return (f"SELECT {', '.join(keys + sums)} FROM {table} {choose(['', 'WHERE ' + condition()])} "
            + (f"GROUP BY {', '.join(keys)} {choose(['', 'HAVING count(*) > 2'])}" if keys else ""))


def fixture_of(weft, table):
    return Trace(weft, shutil.copy(ROOT / f"tests/fixtures/{TABLES[table][0]}.weft", weft.folder))


@pytest.mark.parametrize("table", TABLES)
def test_random_queries(weft, table):
    trace, choose, answered = fixture_of(weft, table), random.Random(table).choice, 0
    for _ in range(40):
        sql = random_query(choose, table)
        grouped, plain = both_ways(trace, sql)
        assert grouped == plain, sql
        answered += bool(re.search(r"\n.*[1-9]", plain))
    assert answered > 15


@pytest.mark.parametrize("sql", [
    "SELECT name, sum(self_ns) AS self_ns FROM zones GROUP BY 1 ORDER BY self_ns DESC LIMIT 3;",
    "select Name /* max( */, COUNT(*) -- (\nFROM ZONES where name != 'it''s; line > 5' group by 1",
    'SELECT count(*) AS "a b", avg(dur_ns) FROM zones WHERE dur_ns < 0',
    "SELECT count(*) FROM zones WHERE name = 'x' OR name = 'STEP' COLLATE NOCASE",
    "SELECT name, max(dur_ns) FROM zones", "SELECT *, max(dur_ns) FROM zones",
    "SELECT name, start_ns, max(dur_ns) FROM zones GROUP BY 1",
    "SELECT median(depth), group_concat(DISTINCT ended), sum(depth + 1) FROM zones",
    "SELECT count(*) FILTER (WHERE depth > 0), sum(count(*)) OVER () FROM zones GROUP BY thread",
    "SELECT count(*) FROM zones WHERE depth BETWEEN 0 AND depth = 1 AND thread = '1'",
    "SELECT count(*), 1 IS NOT depth > 1 FROM zones GROUP BY 2",
    "SELECT max(depth, 1), count() FROM zones GROUP BY 1",
    "SELECT min(depth, 1) FROM zones LIMIT 9"])
def test_odd_forms(weft, sql):
    grouped, plain = both_ways(fixture_of(weft, "zones"), sql)
    assert grouped == plain and plain.count("\n") > 1


@pytest.fixture
def large(weft):
    return weft.record(weft.compile(ROOT / "bench/workloads/zones.c"), "1200000", "varied",
                       options=["--no-sample"])


def test_a_trace_that_is_read_on_several_threads(large):
    for sql in ("SELECT name, depth, count(*), sum(dur_ns), min(self_ns) FROM zones GROUP BY 1, 2",
                "SELECT count(*), max(end_ns) FROM zones WHERE start_ns > 5e6 AND dur_ns >= 20",
                "SELECT count(*) FROM zones GROUP BY start_ns / 1 ORDER BY 1 DESC LIMIT 1"):
        grouped, plain = both_ways(large, sql)
        assert grouped == plain


def test_damage_is_told_whichever_thread_meets_it(large):
    whole = large.value("SELECT count(*) FROM zones")
    content = bytearray(large.path.read_bytes())
    for place in range(len(content) // 3, len(content) // 2, 20_000):
        content[place] ^= 0xFF
    large.path.write_bytes(content)
    grouped, plain = both_ways(large, "SELECT count(*) FROM zones")
    assert grouped == plain and 0 < int(plain.split()[1]) < whole


def test_the_tree_of_zones_is_the_same_on_one_thread(large):
    def folded(*prefix):
        return sorted(run([*prefix, large.weft.binary, "export", large.path, "--format", "folded",
                           "--profile", "zones", "-o", "-"]).stdout.splitlines())
    alone = folded("taskset", "-c", min(os.sched_getaffinity(0)))
    assert len(alone) > 5 and folded() == alone

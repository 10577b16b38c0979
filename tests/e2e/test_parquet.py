"""weft export --format parquet, read by DuckDB, pyarrow and Spark."""
import json
import math
import os
import shutil

import pytest

from harness import BUILD, ROOT, Trace, finish, release_only, run, start
from trace_format import Sketch

ENGINES = ROOT / "build" / "engines" / "bin"
QUERIES = ROOT / "examples" / "fleet"
NAMES = ["hottest_functions", "zone_percentiles", "regressions"]
VERSIONS = ["1.8", "1.9", "1.10", "1.11"]
WITH_ENGINES = {"PATH": f"{ENGINES}:{os.environ['PATH']}"}
READ_ALL = """
import json, pathlib, sys, pyarrow.parquet as pq
print(json.dumps({table.name: pq.read_table(table).to_pylist()
                  for table in pathlib.Path(sys.argv[1]).iterdir()}, default=str))"""

pytestmark = pytest.mark.skipif(not (ENGINES / "duckdb").exists(),
                                reason="DuckDB and pyarrow need micromamba and `make test`")


def export(weft, *traces, options=()):
    weft.run("export", *(trace.path for trace in traces), "--format", "parquet", "-o", "fleet",
             *options)
    return weft.folder / "fleet"


def duckdb(folder, sql):
    (folder.parent / "query.sql").write_text(sql)
    output = run([QUERIES / "on_duckdb", folder, folder.parent / "query.sql", "-json"],
                 env=WITH_ENGINES).stdout
    return json.loads(output) if "}" in output else []


def fleet_of(weft, count):
    """In 1.10 `request` becomes a fifth slower. `parse` always has three samples of five."""
    traces = []
    for number in range(count):
        release, sketch = number * len(VERSIONS) // count, Sketch()
        sketch.add("hosts", id=1, name=f"web{number % 7}", boot_id=f"boot{number % 7}",
                   wall_ns=(1_700_000_000 + 60 * number) * 10**9, monotonic_ns=number * 10**9)
        sketch.add("info", key="label", value=f"version={VERSIONS[release]}")
        thread = sketch.thread("main")
        for index in range(100):
            dur_ns = (index + 1) * (12 if release >= 2 else 10)
            sketch.zone(thread, "request", 2000 * index, 2000 * index + dur_ns)
        for index, path in enumerate(["main>parse"] * 3 + ["main>reply", f"main>own{number}"]):
            sketch.sample(thread, path, 1000 * index)
        traces.append(sketch.save(weft, 200000))
    return traces


def check_answers(count, hottest, percentiles, regressions):
    assert [(row["function"], row["traces"]) for row in hottest[:2]] == [("parse", count),
                                                                         ("reply", count)]
    assert float(hottest[0]["cpu_s"]) == pytest.approx(3 * float(hottest[1]["cpu_s"]))
    assert {row["version"]: (row["zones"], row["p99_ns"]) for row in percentiles} == {
        version: (25 * count, p99) for version, p99 in zip(VERSIONS, [990, 990, 1188, 1188])}
    assert [(row["version"], row["previous"], round(row["ratio"], 3))
            for row in regressions] == [("1.10", "1.9", 1.2)]


def answers_of_duckdb(folder):
    return [duckdb(folder, (QUERIES / f"{name}.sql").read_text()) for name in NAMES]


@pytest.mark.parametrize("name", ["c-zones", "c-async", "c-calls", "c-locks", "d-heap", "e-waits",
                                  "e-memory", "f-counters", "f-tracy", "f-vulkan"])
def test_every_table_has_what_sql_has(weft, name):
    trace = Trace(weft, ROOT / "tests" / "fixtures" / f"0.1.0{name}.weft")
    tables = json.loads(run([ENGINES / "python", "-c", READ_ALL, export(weft, trace)]).stdout)
    assert len(tables) >= 32
    for table, rows in tables.items():
        expected = trace.query(f"SELECT * FROM {table}")
        assert len(rows) == len(expected), table
        for row, known in zip(rows, expected):
            assert len(row["trace"]) == 32
            for key, value in known.items():  # weft's JSON has null for infinity and NaN
                cell = row[key]
                cell = cell.replace("\\xff", "\ufffd") if isinstance(cell, str) else cell
                assert cell in (value, str(value)) or not math.isfinite(float(cell)), table


@release_only
def test_many_rows_have_statistics_and_the_time_of_day(weft):
    program = weft.compile(ROOT / "bench" / "workloads" / "zones.c", "-w")
    trace = weft.record(program, "1500000", "varied")
    folder = export(weft, trace)
    sql = """SELECT name, count(*) AS n, CAST(sum(start_ns) AS BIGINT) AS starts,
             CAST(sum(self_ns) AS BIGINT) AS selves, max(depth) AS depth
             FROM zones WHERE start_ns > 20000000 GROUP BY 1 ORDER BY 1"""
    assert duckdb(folder, sql) == trace.query(sql) != []
    [groups] = duckdb(folder, """
        SELECT count(*) AS n, max(stats_max_value::BIGINT) AS last, min(compression) AS codec
        FROM parquet_metadata('zones/*.parquet') WHERE path_in_schema = 'start_ns'""")
    assert groups["n"] > 1 and groups["codec"] == "ZSTD"
    assert groups["last"] == trace.value("SELECT max(start_ns) FROM zones")
    assert duckdb(folder, "SELECT epoch_us(min(wall_time)) AS us FROM zones") == trace.query(
        "SELECT (wall_ns + min(start_ns)) / 1000 AS us FROM zones, hosts")


def test_odd_text_stays_readable(weft):
    sketch = Sketch()
    sketch.zone(sketch.thread("main"), "a\udcff'b", 0, 10, text="é" * 3000)
    assert duckdb(export(weft, sketch.save(weft, 10)), "SELECT name, text FROM zones") == [
        {"name": "a\\xff'b", "text": "é" * 3000}]


def test_machines_add_to_one_folder_and_nothing_is_there_twice(weft):
    traces = fleet_of(weft, 12)
    shutil.copy(traces[0].path, weft.folder / "copy.weft")
    writers = [start([weft.binary, "export", *paths, "--format", "parquet", "-o", "fleet"],
                     cwd=weft.folder)
               for paths in [[trace.path for trace in traces[first:]] + ["copy.weft"]
                             for first in (0, 0, 5)]]
    assert [finish(writer).returncode for writer in writers] == [0, 0, 0]
    check_answers(12, *answers_of_duckdb(weft.folder / "fleet"))


def test_a_game_of_two_versions(weft):
    traces = [weft.record(BUILD / "examples" / "particles", options=["--label", f"version={name}"])
              for name in "ab"]
    _, percentiles, _ = answers_of_duckdb(export(weft, *traces))
    assert {row["name"]: row["zones"] for row in percentiles
            if row["version"] == "b"} == traces[1].zone_counts()


@pytest.mark.slow
@pytest.mark.skipif(not (ENGINES / "spark-submit").exists(), reason="not installed: Spark")
def test_a_thousand_traces_on_both_engines(weft):
    folder = export(weft, *fleet_of(weft, 1000))
    check_answers(1000, *answers_of_duckdb(folder))
    [home] = ENGINES.parent.glob("lib/python3.12/site-packages/pyspark")
    lines = run(["spark-submit", "--master", "local-cluster[2,1,1024]",
                 "--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=4",
                 QUERIES / "on_spark.py", folder, *(QUERIES / f"{name}.sql" for name in NAMES)],
                cwd=weft.folder, timeout=900, env={
                    **WITH_ENGINES, "SPARK_HOME": str(home), "SPARK_SCALA_VERSION": "2.13",
                    "JAVA_HOME": str(ENGINES.parent / "lib" / "jvm"), "SPARK_LOCAL_IP": "127.0.0.1",
                    "SPARK_LOCAL_HOSTNAME": "localhost"}).stdout.splitlines()
    check_answers(1000, *(json.loads(line) for line in lines if line.startswith("[{")))

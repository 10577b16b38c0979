"""Common aggregates against DuckDB on the same rows."""
from measure import WORKLOADS, Bench, interleave, ratios, run

ZONES = 20_000_000
QUERIES = {
    "by name": "SELECT name, count(*), sum(dur_ns) FROM zones GROUP BY 1",
    "filtered": "SELECT name, avg(self_ns), max(dur_ns) FROM zones WHERE dur_ns > 30 AND depth < 3 "
                "GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
    "over time": "SELECT thread, start_ns / 10000000, count(*) FROM zones GROUP BY 1, 2",
    "a median": "SELECT name, median(dur_ns) FROM zones GROUP BY 1"}


def measure(bench: Bench) -> None:
    program = bench.compile("zones", WORKLOADS / "zones.c", bench.static_library)
    bench.record(["--no-sample"], [program, str(ZONES), "varied"])
    duckdb = bench.build.parent / "engines/bin/duckdb"
    if not duckdb.exists():
        bench.skip("queries", "DuckDB needs micromamba and `make test`")
        return
    folder, database = bench.scratch / "rows", bench.scratch / "rows.duckdb"
    run([bench.weft, "export", bench.trace, "--format", "parquet", "-o", folder])
    run([duckdb, database, f"CREATE TABLE zones AS FROM '{folder}/zones/*.parquet'"])
    for name, sql in QUERIES.items():
        runs = interleave({"weft": lambda: run([bench.weft, "query", bench.trace, sql]),
                           "DuckDB": lambda: run([duckdb, database, sql.replace("/", "//")])})
        walls = [[each.wall_s for each in runs[engine]] for engine in ("weft", "DuckDB")]
        bench.show(f"{name}: time", walls[0], "s")
        bench.show(f"{name}: against DuckDB's own table", ratios(*walls), "x", at_most=3)

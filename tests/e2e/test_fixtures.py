"""Traces that earlier versions wrote open whole. docs/file-format.md says how to add some."""
import json

import pytest

from fixture_content import FIXTURES, content_of
from harness import Trace, release_only

SETS = {path.stem: json.loads(path.read_text()) for path in sorted(FIXTURES.glob("*.json"))}
TRACES = [(label, kind) for label, stored in SETS.items() for kind in stored["traces"]]
each_fixture = pytest.mark.parametrize("label, kind", TRACES)


def test_each_trace_has_its_content_stored():
    assert TRACES
    assert {path.name for path in FIXTURES.glob("*.weft")} == {
        f"{label}-{kind}.weft" for label, kind in TRACES}


@each_fixture
def test_the_tables_hold_what_they_held(weft, label, kind):
    columns = {table: names.split() for table, names in SETS[label]["columns"].items()}
    trace = Trace(weft, FIXTURES / f"{label}-{kind}.weft")
    assert content_of(trace, columns) == SETS[label]["traces"][kind]


# Under the sanitizers, the trace's fuzz target does all this in one process.
@release_only
@each_fixture
def test_every_report_and_export_runs(weft, label, kind):
    path, tables = FIXTURES / f"{label}-{kind}.weft", SETS[label]["traces"][kind]
    reports = weft.run("help", "report").stdout.split("Reports:\n")[1].split("\n\n")[0]
    for line in reports.splitlines():
        result = weft.run("report", line.split()[0], path, "--format", "json")
        assert json.loads(result.stdout)
        assert "damaged" not in result.stderr
        assert ("incomplete" in result.stderr) == (kind == "killed-recorder")
    profiles = {"cpu": "samples", "waits": "waits", "heap": "allocations", "zones": "zones"}
    for options in [["perfetto"], ["chrome"]] + [
            [form, "--profile", profile] for form in ("pprof", "folded")
            for profile, table in profiles.items() if table in tables]:
        weft.run("export", path, "-o", "exported", "--format", *options)
        assert (weft.folder / "exported").stat().st_size

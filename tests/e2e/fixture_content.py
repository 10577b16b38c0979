"""What a trace holds, in a form that is small enough to store beside it."""
import hashlib
import json
import re

from harness import ROOT
from trace_reader import read_blocks

FIXTURES = ROOT / "tests" / "fixtures"


def present_columns(weft):
    """The columns of each table, from the help."""
    tables = weft.run("help", "query").stdout.split("\nTables")[1].split("\n\n")[0]
    return {table: re.findall(r"\w+", columns)
            for table, columns in re.findall(r"^  (\w+) .*\n((?:    .*\n?)+)", tables, re.M)}


def content_of(trace, columns):
    """For each table that has rows, their number and a digest of those columns."""
    width = max(map(len, columns.values()))
    rows = trace.rows(" UNION ALL ".join(
        f"SELECT '{table}', " + ", ".join([f"[{name}]" for name in names] +
                                          ["NULL"] * (width - len(names))) + f" FROM {table}"
        for table, names in columns.items()))
    content = {}
    for table, names in columns.items():
        lines = sorted(json.dumps(row[1:len(names) + 1]) for row in rows if row[0] == table)
        if lines:
            digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]
            content[table] = f"{len(lines)} rows, {digest}"
    return content


def paths_in(path):
    """Whatever looks like an absolute path among a trace's decompressed texts."""
    return {found.decode() for block in read_blocks(path.read_bytes()) for column in block.columns
            for found in re.findall(rb"(?<![\w.+/-])(?:/[\w.+-]{2,}){2,}",
                                    column.data.replace(b"\\", b"/"))}

"""What the tests of annotate and of counters share."""
import json

from harness import PROGRAMS

LINES = (PROGRAMS / "annotated.c").read_text().splitlines()


def line_of(comment):
    [number] = [number for number, line in enumerate(LINES, 1) if line.endswith(f"// {comment}")]
    return number


def annotate(trace, function, *options):
    return json.loads(trace.weft.run("annotate", trace.path, function, "--format", "json",
                                     *options).stdout)


def totals_of(trace):
    return {row["event"]: row["count"] for row in trace.report_json("counters")["events"]}

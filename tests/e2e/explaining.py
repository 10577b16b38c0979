"""What the tests of `weft why` share."""
import json

import pytest

from harness import AS_ORDINARY_USER
from sampling import needs_perf

# For a test that takes `prefix`, a fixture with the command's prefix.
in_each_setting = pytest.mark.parametrize("prefix", [
    pytest.param("self", marks=needs_perf), pytest.param("ordinary", marks=needs_perf),
    "container"], indirect=True)


@pytest.fixture
def prefix(request, container):
    return {"self": [], "ordinary": AS_ORDINARY_USER,
            "container": [*AS_ORDINARY_USER, *container]}[request.param]


def why(trace, *options):
    """The answer, checked: each nanosecond belongs to exactly one step, and to one cause."""
    answer = json.loads(trace.weft.run("why", trace.path, "--format", "json", *options).stdout)
    time_ns = answer["start_ns"]
    for step in answer["path"]:
        assert step["start_ns"] == time_ns and step["dur_ns"] > 0
        time_ns += step["dur_ns"]
    assert time_ns == answer["start_ns"] + answer["dur_ns"]
    assert sum(cause["dur_ns"] for cause in answer["causes"]) == answer["total_ns"]
    assert answer["count"] > 1 or answer["total_ns"] == answer["dur_ns"]
    return answer


def causes(answer):
    return {(cause["state"], cause["name"]): cause["dur_ns"] for cause in answer["causes"]}


def main_cause(answer):
    """On a busy machine a thread may be preempted for longer."""
    return next(cause for cause in causes(answer) if cause[0] != "preempted")

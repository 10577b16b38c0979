#!/usr/bin/python3
"""count_tests.py RESULTS.xml...: prints the sum of JUnit files, and fails if a test did.

With CI=true a skip is a failure too, unless its reason is expected.
"""
import os
import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

# Either another run has the test, or it needs what an ordinary machine may well lack.
EXPECTED_SKIPS = re.compile("|".join([
    r"^slow\b", r"same in (every build|both builds)", r"valgrind is slow", r"AddressSanitizer",
    r"^not installed: (flamegraph.pl|qemu-|conda)", r"^no io_uring",
    r"^fsync does not block", r"mounted nosuid", r"does not work on this kernel",
    r"does not run 32-bit", r"^py-spy cannot record", r"^real-time priority is not allowed"]))


def outcome_of(case: ElementTree.Element, is_strict: bool) -> str:
    skip = case.find("skipped")
    if skip is None:
        return "passed" if case.find("failure") is case.find("error") else "failed"
    reason = skip.get("message", "")
    if not is_strict or EXPECTED_SKIPS.search(reason):
        return "skipped"
    print(f"unexpected skip: {case.get('name')}: {reason}")
    return "failed"


def main(paths: list[Path]) -> int:
    counts: Counter[str] = Counter()
    for path in paths:
        runs = list(ElementTree.parse(path).iter("testcase")) if path.exists() else []
        # Of a test that was run again, the last run counts.
        cases = {(case.get("classname"), case.get("name")): case for case in runs}.values()
        if not cases:
            print(f"no results in {path}")
            counts["failed"] += 1
        counts.update(outcome_of(case, os.environ.get("CI") == "true") for case in cases)
    if counts["skipped"]:
        print(f"{counts['skipped']} skipped")
    print(f"{counts['passed']} passed, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main([Path(argument) for argument in sys.argv[1:]]))

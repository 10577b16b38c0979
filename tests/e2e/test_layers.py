"""The source keeps to the table of folders in docs/architecture.md."""
import re

import pytest

from harness import ROOT

SOURCE = ROOT / "src"
PLATFORM_FOLDERS = {"os", "arch"}
PLATFORM_TEST = re.compile(
    r"^\s*#\s*(?:if|elif).*\b_*(?:WIN32|WIN64|MINGW\d*|MSC_VER|linux|unix|APPLE|ELF|GLIBC|SEH|"
    r"x86_64|amd64|i386|aarch64|arm|ARM_\w+|M_X64|SSE\w*|AVX\w*)_*\b", re.MULTILINE)


def heights():
    """By folder; the table's last row has 0."""
    rows = re.findall(r"^\| (`src/.*?) \|", (ROOT / "docs/architecture.md").read_text(),
                      re.MULTILINE)
    return {folder: height for height, row in enumerate(reversed(rows))
            for folder in re.findall(r"`src/(\w+/\w+)/`", row)}


HEIGHTS = heights()
FOLDERS = {folder.split("/")[1]: folder for folder in HEIGHTS}


def faults_of(path, text):
    """`path` is relative to src/."""
    folder = "/".join(path.split("/")[:2])
    if folder not in HEIGHTS:
        yield f"{path} is in no folder of the table"
        return
    side, name = folder.split("/")
    for header in re.findall(r'^\s*#\s*include\s*["<](\S*/\S*)[">]', text, re.MULTILINE):
        other = FOLDERS.get(header.split("/")[0], folder)
        if header.startswith("..") or HEIGHTS[other] > HEIGHTS[folder]:
            yield f"{path} includes {header}, which is above it"
        elif other.split("/")[0] not in (side, "common"):
            yield f"{path} includes {header}, which is on the other side"
    if name not in PLATFORM_FOLDERS:
        for condition in PLATFORM_TEST.findall(text.replace("\\\n", " ")):
            yield f"{path} tests for a platform: {condition.strip()}"


def test_the_source_keeps_to_its_layers():
    files = [path for path in SOURCE.rglob("*") if path.suffix in (".c", ".h", ".S", ".inc")]
    assert {"/".join(path.relative_to(SOURCE).parts[:2]) for path in files} == set(HEIGHTS)
    assert [fault for path in files
            for fault in faults_of(path.relative_to(SOURCE).as_posix(), path.read_text())] == []


@pytest.mark.parametrize("path, text, fault", [
    ("tool/trace/a.c", '#include "analysis/sums.h"', "above it"),
    ("inprocess/runtime/a.c", "#include <trace/rows.h>", "above it"),
    ("tool/record/a.c", '#include "runtime/core.h"', "other side"),
    ("tool/base/a.c", '#include "../cli/options.h"', "above it"),
    ("tool/record/linux/a.c", "#ifdef _WIN32", "tests for a platform"),
    ("tool/trace/a.c", "#if FAST && \\\n  defined(__x86_64__)", "tests for a platform"),
    ("tool/utils/a.c", "", "no folder of the table"),
])
def test_a_fault_is_found(path, text, fault):
    [found] = faults_of(path, text)
    assert fault in found

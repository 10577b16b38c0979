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
            for folder in re.findall(r"`src/(\w+)/`", row)}


HEIGHTS = heights()


def faults_of(path, text):
    """`path` is relative to src/."""
    folder = path.split("/")[0]
    if folder not in HEIGHTS:
        yield f"{path} is in no folder of the table"
        return
    for header in re.findall(r'^\s*#\s*include\s*["<](\S*/\S*)[">]', text, re.MULTILINE):
        other = header.split("/")[0]
        if other == ".." or HEIGHTS.get(other, 0) > HEIGHTS[folder]:
            yield f"{path} includes {header}, which is above it"
    if folder not in PLATFORM_FOLDERS:
        for condition in PLATFORM_TEST.findall(text.replace("\\\n", " ")):
            yield f"{path} tests for a platform: {condition.strip()}"


def test_the_source_keeps_to_its_layers():
    files = [path for path in SOURCE.rglob("*") if path.suffix in (".c", ".h", ".S", ".inc")]
    assert {path.relative_to(SOURCE).parts[0] for path in files} == set(HEIGHTS)
    assert [fault for path in files
            for fault in faults_of(path.relative_to(SOURCE).as_posix(), path.read_text())] == []


@pytest.mark.parametrize("path, text, fault", [
    ("trace/a.c", '#include "analysis/sums.h"', "above it"),
    ("runtime/a.c", "#include <trace/rows.h>", "above it"),
    ("base/a.c", '#include "../cli/options.h"', "above it"),
    ("record/linux/a.c", "#ifdef _WIN32", "tests for a platform"),
    ("trace/a.c", "#if FAST && \\\n  defined(__x86_64__)", "tests for a platform"),
    ("utils/a.c", "", "no folder of the table"),
])
def test_a_fault_is_found(path, text, fault):
    [found] = faults_of(path, text)
    assert fault in found

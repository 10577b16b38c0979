"""What the tests of library calls and of GL share."""
import os

import pytest

from harness import PROGRAMS, run

VERSIONS = f"-Wl,--version-script={PROGRAMS}/called.map"  # of called.c


def needs_library(*names):
    missing = [name for name in names
               if not os.path.isabs(run(["gcc", f"-print-file-name={name}"]).stdout)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {' '.join(missing)}")


def library(weft, source, *flags, name=None):
    return weft.compile(source, "-shared", "-fPIC", *flags, link=None, name=name)


def call_counts(trace, where="1"):
    return dict(trace.rows(f"SELECT name, count(*) FROM calls WHERE {where} GROUP BY name"))


def functions_of(trace, stack_query):
    """The names on one stack, innermost first."""
    return [name for (name,) in trace.rows(
        f"SELECT function FROM stacks WHERE stack = ({stack_query}) ORDER BY depth")]

"""What the tests of library calls and of GL share."""
import os
import re
from pathlib import Path

import pytest

from harness import PROGRAMS, run

VERSIONS = f"-Wl,--version-script={PROGRAMS}/called.map"  # of called.c

# What gl_scene.c draws and calls.
FRAMES = 5
SCENE = {"glCreateProgram": 1, "glCreateShader": 2, "glShaderSource": 2, "glCompileShader": 2,
         "glAttachShader": 2, "glBindAttribLocation": 1, "glLinkProgram": 1, "glUseProgram": 1,
         "glBindBuffer": 1, "glVertexAttribPointer": 1, "glEnableVertexAttribArray": 1,
         "glTexImage2D": 1, "glEnable": 1, "glFinish": 1, "glClearColor": FRAMES, "glClear": FRAMES,
         "glBufferData": FRAMES, "glReadPixels": FRAMES, "glGetError": FRAMES,
         "glPushDebugGroup": 2 * FRAMES, "glPopDebugGroup": 2 * FRAMES, "glDrawArrays": 2 * FRAMES}

CAP_SYS_ADMIN = 1 << 21
CAPABILITIES = int(re.search(r"CapEff:\s*(\w+)", Path("/proc/self/status").read_text())[1], 16)
needs_uprobes = pytest.mark.skipif(
    not CAPABILITIES & CAP_SYS_ADMIN or not os.path.exists("/sys/bus/event_source/devices/uprobe"),
    reason="needs root, and a kernel with uprobes")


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

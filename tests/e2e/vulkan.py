"""What the tests of Vulkan share."""
import glob

import pytest

from calling import needs_library
from harness import needs, run

LAVAPIPE = glob.glob("/usr/share/vulkan/icd.d/lvp_icd*.json")
ROUNDS = 40  # of vulkan_compute.c
SHADERS = {
    "comp": "void main() {}",
    "vert": """void main() {
        int corner = gl_VertexIndex % 3, frame = gl_VertexIndex / 3;
        gl_Position = vec4(corner / 2 - 0.1 * frame, corner % 2, 0, 1);
    }""",
    "frag": "layout(location = 0) out vec4 color; void main() { color = vec4(1, 0, 0, 1); }"}

needs_vulkan = [needs_library("libvulkan.so"), needs("glslangValidator")]
needs_lavapipe = pytest.mark.skipif(not LAVAPIPE, reason="not installed: mesa-vulkan-drivers")


def build(weft, source, *flags):
    for stage, text in SHADERS.items():
        run(["glslangValidator", "-V", "--stdin", "-S", stage], input=f"#version 450\n{text}\n",
            cwd=weft.folder)
    return weft.compile(source, *(flags or ["-lvulkan"]))


def zone_counts(trace):
    return trace.rows("SELECT kind, name, depth, count(*) FROM gpu_zones GROUP BY 3, 1, 2")


def check_zones_follow_their_submits(trace, slack_ns=0):
    """Each starts after the call that submitted it, and is over when the thread's next wait is."""
    assert trace.value("""
        SELECT count(*) FROM gpu_zones z JOIN calls c ON c.thread = z.thread
        AND c.start_ns = z.submit_ns WHERE c.name GLOB 'vkQueueSubmit*'""") \
        == trace.value("SELECT count(*) FROM gpu_zones") > 0
    waits = trace.rows("SELECT thread, start_ns, start_ns + dur_ns FROM calls "
                       "WHERE name IN ('vkWaitForFences', 'vkQueueWaitIdle') ORDER BY 2")
    for thread, submitted, start, dur in trace.rows(
            "SELECT thread, submit_ns, start_ns, dur_ns FROM gpu_zones"):
        waited = next(end for waiter, begun, end in waits if waiter == thread and begun > submitted)
        assert submitted <= start and start + dur <= waited + slack_ns

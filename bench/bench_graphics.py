"""What GL and Vulkan calls cost, and how much of a frame rate is kept, on software renderers."""
import re
import subprocess
from contextlib import contextmanager
from glob import glob
from typing import Iterator

from bench_calls import CALLS, PEER_CALLS, SOURCE, compare, lacks
from lockstep import compile_timer, run_in_lockstep
from measure import ROUNDS, Bench, Command, interleave, ratios, run

SCENES = ("build", "texture", "ideas")
# Long enough that the symbols, which the recorder reads once, do not decide the result.
SCENE_S = 1
CUBE_FRAMES = 800
LAVAPIPE = [f"VK_ICD_FILENAMES={path}" for path in glob("/usr/share/vulkan/icd.d/lvp_icd*.json")]
ZINK = [*LAVAPIPE, "LIBGL_ALWAYS_SOFTWARE=1", "MESA_LOADER_DRIVER_OVERRIDE=zink",
        "GALLIUM_DRIVER=zink"]
OVERLAY = "VK_INSTANCE_LAYERS=VK_LAYER_MESA_overlay"


def measure_vulkan_call(bench: Bench) -> None:
    callers = {"--gl": bench.compile("gl-caller", SOURCE, "-DGL", "-lEGL", "-lGLESv2"),
               "--vulkan": bench.compile("vulkan-caller", SOURCE, "-DVULKAN", "-lvulkan")}
    commands: dict[str, Command] = {option: ["env", *LAVAPIPE, caller, str(CALLS)]
                                    for option, caller in callers.items()}
    runs = interleave({"GL": lambda: run(commands["--gl"]),
                       "Vulkan": lambda: run(commands["--vulkan"]),
                       "--gl": lambda: bench.record(["--gl"], commands["--gl"]),
                       "--vulkan": lambda: bench.record(["--vulkan"], commands["--vulkan"])})
    if bench.query("SELECT count(*) FROM calls") < CALLS:
        raise RuntimeError("Vulkan call: the trace lacks calls")
    added = {api: [float(result.stdout) - float(plain.stdout)
                   for result, plain in zip(runs[f"--{api.lower()}"], runs[api])]
             for api in ("GL", "Vulkan")}
    bench.show("Vulkan call: weft adds", added["Vulkan"], "ns")
    bench.show("Vulkan call: the same, against a GL call", ratios(added["Vulkan"], added["GL"]),
               "x", at_most=1)


def measure_gl_call(bench: Bench) -> None:
    program = bench.compile("gl-caller", SOURCE, "-DGL", "-lEGL", "-lGLESv2")
    peer: Command = ["apitrace", "trace", "--api", "egl", "-o", bench.scratch / "gl.trace", program,
                     str(PEER_CALLS)]
    compare(bench, "GL call", ["--gl"], [program], "apitrace", lambda: run(peer), 0.08)


@contextmanager
def virtual_display() -> Iterator[Command]:
    """Gives what to put in front of a command that is to use it."""
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            yield ["env", f"DISPLAY=:{server.stdout.readline().strip()}"]
        finally:
            server.terminate()


def glmark2(scene_s: float) -> Command:
    return ["glmark2", *(f"--benchmark={scene}:duration={scene_s}" for scene in SCENES)]


def frame_rate(output: str) -> float:
    times = [float(ms) for ms in re.findall(r"FrameTime: ([\d.]+) ms", output)]
    return 1000 * len(times) / sum(times)


def rate_kept(bench: Bench, options: Command, displays: tuple[Command, Command]) -> float:
    command = glmark2(2 * SCENE_S)  # it goes by the clock, and has half of the turns
    runs = run_in_lockstep({"plain": [*displays[0], *command],
                            "weft": [*displays[1], *bench.recording(options, command)]})
    return frame_rate(runs["weft"].output) / frame_rate(runs["plain"].output)


def measure_glmark2(bench: Bench, label: str, displays: tuple[Command, Command],
                    targets: dict[str, float]) -> None:
    for display in displays:
        run([*display, *glmark2(0.1)])  # fills the caches
    bench.show(f"{label}: frame rate",
               [frame_rate(run([*displays[0], *glmark2(SCENE_S)]).stdout)], "1/s")
    for options, target in targets.items():
        bench.show(f"{label}: kept under {options}",
                   [rate_kept(bench, options.split(), displays) for _ in range(ROUNDS)],
                   "x", at_least=target or None)


def measure_vkcube(bench: Bench, displays: tuple[Command, Command]) -> None:
    cube: Command = [compile_timer(bench), "vkcube", "--c", str(CUBE_FRAMES)]

    def kept(command: Command) -> float:
        runs = run_in_lockstep({"plain": [*displays[0], *LAVAPIPE, *cube],
                                "other": [*displays[1], *LAVAPIPE, *command]})
        return runs["plain"].own_s / runs["other"].own_s

    for options, target in ("--vulkan --no-sample", 0.97), ("--gpu --no-sample", 0.93):
        bench.show(f"vkcube: kept under {options}",
                   [kept(bench.recording(options.split(), cube)) for _ in range(ROUNDS)], "x",
                   at_least=target)
    bench.show("vkcube: kept under Mesa's overlay",
               [kept([OVERLAY, *cube]) for _ in range(ROUNDS)], "x")


def measure(bench: Bench) -> None:
    if not lacks(bench, "GL call", "apitrace"):
        measure_gl_call(bench)
    if lacks(bench, "Vulkan call, frame rates", "glmark2", "vkcube", "Xvfb"):
        return
    measure_vulkan_call(bench)
    # On one display, the window that the other hides would draw faster.
    with virtual_display() as first, virtual_display() as second:
        measure_vkcube(bench, (first, second))
        measure_glmark2(bench, "glmark2", (first, second),
                        {"--gl": 0.95, "--gl --no-sample": 0, "--gpu --no-sample": 0.93,
                         "--gpu-draws --no-sample": 0})
        measure_glmark2(bench, "glmark2 through Zink", ([*first, *ZINK], [*second, *ZINK]),
                        {"--vulkan --no-sample": 0.97, "--vulkan --gpu --no-sample": 0.93})

"""Tests of other files, repeated with the program and weft's libraries built for aarch64.

The program runs under qemu-user. The recorder is this machine's, as the two share only memory.
"""
import shutil

import pytest

import test_async
import test_calls
import test_heap
import test_locks
import test_signals
import test_symbol_versions
import test_tracy
from harness import BUILD, Weft, needs, run
from sampling import in_order, samples_of, within

TRIPLE = "aarch64-linux-gnu"
pytestmark = [pytest.mark.slow, needs("qemu-aarch64", f"{TRIPLE}-g++")]

# The loader is told the libraries' true paths, since the recorder reads them too.
QEMU = ["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", f"/usr/{TRIPLE}",
        "-E", f"LD_LIBRARY_PATH=/usr/{TRIPLE}/lib"]
SIGNED = "-mbranch-protection=standard"


class Emulated(Weft):
    flags = ()

    def compile(self, source, *flags, compiler=None, **options):
        compiler = f"{TRIPLE}-{'g++' if str(source).endswith('.cpp') else 'gcc'}"
        return super().compile(source, *self.flags, *flags, compiler=compiler, **options)

    def record(self, *command, env=None, **options):
        """The emulated counter is not the recorder's, so both read the system's clock."""
        command = command if command[0] == QEMU[0] else [*QEMU, *command]
        # Perf events would sample the emulator.
        quiet = [] if options.get("prefix") else ["--no-sample"]
        options["options"] = [*quiet, *options.get("options", ())]
        return super().record(*command, env={"WEFT_CLOCK": "system", **(env or {})}, **options)

    def record_unchanged(self, *command, **options):
        return super().record_unchanged(*QEMU, *command, **options)


@pytest.fixture(scope="module")
def prefix(installation):
    build, prefix = BUILD.parent / "aarch64", installation / "aarch64"
    run(["cmake", "--install", build, "--prefix", prefix])
    shutil.copytree(installation / "prefix" / "bin", prefix / "bin", dirs_exist_ok=True)
    # The emulator itself preloads empty libraries.
    run(["gcc", "-shared", "-nostdlib", "-xc", "/dev/null", "-o", prefix / "empty.so"])
    for native in installation.glob("prefix/lib/weft/*/*.so"):
        stand_in = prefix / native.relative_to(installation / "prefix")
        stand_in.parent.mkdir(exist_ok=True)
        if not stand_in.exists():
            shutil.copy(prefix / "empty.so", stand_in)
    return prefix


@pytest.fixture(params=[(), (SIGNED,)], ids=["plain", "signed"])
def arm(request, weft, prefix):
    emulated = Emulated(prefix, weft.programs, weft.folder)
    emulated.flags = request.param
    return emulated


REPEATED = [
    (test_symbol_versions.test_hooks_have_the_versions_of_the_installed_libraries, f"{TRIPLE}-g++"),
    (test_tracy.test_c_macros, "gcc"),
    (test_tracy.test_functions_for_bindings,),
    (test_async.test_zones_follow_a_fiber_from_thread_to_thread, []),
    (test_signals.test_a_10_khz_handler_emits_zones, "24m"),
    (test_heap.test_every_form_and_failure, []),
    (test_heap.test_constructors_and_destructors_leave_no_false_leak,),
    (test_heap.test_threads_realloc_and_free_each_others_blocks, "24m"),
    (test_heap.test_unknown_blocks_forks_and_libraries_out_of_reach,),
    (test_heap.test_deep_stacks_and_large_frames,),
    (test_heap.test_stacks_that_look_alike_are_told_apart, "-fomit-frame-pointer"),
    (test_heap.test_stacks_that_look_alike_are_told_apart, "-fno-omit-frame-pointer"),
    (test_heap.test_own_pools_and_stacks_on_request, "shared", []),
    (test_heap.test_a_handler_takes_stacks_while_malloc_does,),
    (test_heap.test_a_fiber_whose_stack_has_no_proper_end,),
    (test_locks.test_a_wait_names_the_holder_and_both_stacks, "mutex", "give_back"),
    *((test_calls.test_values_pass_unchanged, flags, [])
      for flags in ["-Wl,-z,lazy", "-Wl,-z,now,-z,relro", "-fno-plt", "-no-pie -fno-pie"]),
    (test_calls.test_signatures_decode_arguments_and_results,),
    (test_calls.test_a_pointer_that_its_library_computes_is_left_alone_and_named,),
    *((test_calls.test_a_call_may_be_left_in_any_way, way, 200, "*")
      for way in ["throw", "longjmp", "pthread_exit", "cancel"]),
    (test_calls.test_a_call_may_be_left_in_any_way, "fiber", 100, "*"),
    (test_calls.test_a_forked_child_returns_from_its_parents_call,),
    (test_calls.test_a_signal_handler_may_call_at_any_moment,),
    (test_calls.test_the_loader_answers_as_it_would_and_late_libraries_are_seen,),
]


@pytest.mark.parametrize("case", REPEATED, ids=lambda case: case[0].__name__[len("test_"):])
def test_repeated(arm, case):
    test, *arguments = case
    test(arm, *arguments)


def test_timer_samples_are_unwound_through_calls(arm, container):
    # glibc describes the frame of its lazy resolver wrongly, so a sample in there would be cut.
    trace = arm.record_unchanged(test_calls.exits(arm), "stacks", prefix=container,
                                 options=["--calls", "lib_call_back"], env={"LD_BIND_NOW": "1"})
    samples = within(samples_of(trace), "innermost")
    assert samples
    for sample in samples:
        assert sample.complete
        assert in_order(sample.functions, "innermost", "lib_call_back", "outermost", "main")


def test_the_fast_paths_lose_nothing(arm):
    """They need the processor's counter, so here the counts mean something and the times do not."""
    trace = arm.record(arm.compile("tracy_binding.c", "-DTRACY_ENABLE"), env={"WEFT_CLOCK": ""})
    assert trace.zone_counts()["fixed"] == 160000
    trace = arm.record_unchanged(test_calls.exits(arm), "threads", env={"WEFT_CLOCK": ""},
                                 options=["--calls", "lib_errno(int)->int"])
    assert test_calls.call_counts(trace, "ended") == {"lib_errno": test_calls.MANY}

"""The whole tool on a real arm64 kernel, with pointer authentication, BTI and SVE."""
import copy
import re

import pytest

from annotating import annotate, totals_of
from calling import VERSIONS, call_counts
from guest import ARM_ROOT, ArmMachine, needs_arm_guest, run_in_guest
from harness import Trace, columns
from test_attach_hooks import blocks
from test_probes import ROUNDS
from test_probes_attached import JOBS, check_jobs
from test_usdt import TURNS, check_orders

pytestmark = [pytest.mark.slow, needs_arm_guest]

SCRIPT = """
unchanged() { name=$1 options=$2; shift 2
    "$@" > plain; weft record -o $name.weft --no-sample $options -- "$@" > recorded 2> $name.said
    cmp plain recorded && rm plain recorded || echo "FAILED: $name"; }
serve() { rm -f /tmp/in /tmp/out; mkfifo /tmp/in /tmp/out; "$@" < /tmp/in > /tmp/out & server=$!
    exec 3> /tmp/in 4< /tmp/out; tell hello; }
tell() { echo "$1" >&3; read -r answer <&4 || echo "FAILED: no answer to $1"; }
attach() { name=$1; shift; : > $name.said
    weft record -o $name.weft -p $server --no-sample "$@" 2> $name.said 3>&- & recorder=$!
    until grep -q 'attached to' $name.said || ! kill -0 $recorder; do sleep 0.2; done; }
detach() { kill $recorder; wait $recorder; }
finish() { exec 3>&- 4<&-; wait $server || echo "FAILED: the server gave $?"; }
set -f
"""


@pytest.fixture(scope="module")
def machine(installation):
    return ArmMachine(installation / "arm64")


class Guest:
    def __init__(self, weft, machine, flags):
        self.weft, self.machine, self.flags, self.programs = weft, machine, flags, []

    def add(self, source, *flags, name=None):
        compiler = f"aarch64-linux-gnu-{'g++' if source.endswith('.cpp') else 'gcc'}"
        self.programs.append(self.weft.compile(
            source, *self.flags, *flags, f"-idirafter{ARM_ROOT}/usr/include/aarch64-linux-gnu",
            compiler=compiler, link=None, name=name or source.split(".")[0]))
        return self.programs[-1]

    def run(self, script):
        self.results = run_in_guest(self.weft, SCRIPT + script, self.programs, self.machine)
        said = {file.name: file.read_text() for file in self.results.glob("*.said")}
        assert (self.results / "log").read_text() == "", said

    def trace(self, name):
        trace = Trace(self.weft, self.results / f"{name}.weft")
        trace.said = (self.results / f"{name}.said").read_text()
        return trace


@pytest.fixture(params=[[], ["-mbranch-protection=standard"]], ids=["plain", "signed"])
def guest(request, weft, machine):
    return Guest(weft, machine, request.param)


def test_probes_in_started_programs(guest):
    guest.add("probed.c")
    guest.add("probed.c", "-static", "-Wl,--no-warnings", name="static")
    guest.add("usdt_points.c")
    guest.add("parses.cpp", "-std=c++17", "-w")
    called = guest.add("called.c", "-shared", "-fPIC", VERSIONS, "-Wl,-soname,called")
    guest.add("call_exits.cpp", called, "-rdynamic", "-Wl,-rpath,/programs")
    guest.run("""
        unchanged shapes '--probe *@probed' probed shapes
        unchanged static '--probe weigh,depth_of' static shapes
        unchanged marks '--probe usdt:shop:*,usdt:shop:order__start(str),adjacent' usdt_points
        unchanged parses '--probe *' parses
        for way in throw longjmp cancel; do unchanged $way '--probe *' call_exits $way; done""")
    counts = call_counts(guest.trace("shapes"), "ended")
    expected = {"main": 1, "weigh": 1, "depth_of": 5, "jumping": 1, "jumped_to": 1, "scaled": 2,
                "own_id": 1, "keep_registers": 1, "count_round": ROUNDS}
    assert {name: counts.get(name) for name in expected} == expected
    weighed = "SELECT args, result FROM calls WHERE name = 'weigh'"
    assert guest.trace("shapes").rows(weighed) \
        == [('label="flour", grams=-300, factor=1.5, is_wet=true, tare=20', -464)]
    assert guest.trace("static").rows(weighed) == [('label="flour", grams=-300', -464)]
    assert call_counts(guest.trace("static"), "ended")["depth_of"] == 5
    marks = guest.trace("marks")
    assert marks.value("SELECT args FROM calls WHERE name = 'shop:values'") \
        .endswith(", -300, 11, 13, -7, 251")
    assert (call_counts(marks)["shop:turn"], call_counts(marks)["shop:costly"]) == (TURNS, 1)
    check_orders(marks, "name = 'shop:order'")
    assert len(call_counts(guest.trace("parses"))) > 100
    for way in "throw", "longjmp", "cancel":
        assert call_counts(guest.trace(way), "NOT ended")["lib_call_back"] == 200


def test_probes_and_hooks_in_running_programs(guest):
    guest.add("probed_server.c")
    guest.add("unaware.c")
    guest.run(f"""
        serve probed_server 2; before=$answer
        attach jobs --probe '{JOBS[1]}'; tell work; detach
        for round in 1 2 3; do
            attach spins --probe 'mix,usdt:shop:spin' --on-full=drop; tell progress
            kill -KILL $recorder; wait $recorder 2> /dev/null; tell progress
        done
        tell work; [ $answer = $before ] || echo 'FAILED: the code has changed'
        finish; rm spins.weft
        serve unaware v; read -r answer <&4
        attach heap --heap --locks; tell grow; tell contend; detach; tell progress; finish""")
    check_jobs(guest.trace("jobs"), 100)
    assert "no patched probes" not in guest.trace("spins").said
    heap = guest.trace("heap")
    assert blocks(heap).get("grow_cache") == (1000, 1_000_000), heap.said
    assert "hold_ledger" in heap.report("locks")


def test_the_processors_counters(weft, machine):
    """Under -icount the emulator counts each instruction, as one cycle: of all CPUs alike."""
    counting = copy.copy(machine)
    counting.emulator = [*machine.emulator, "-icount", "shift=0", "-smp", "1"]
    guest = Guest(weft, counting, [])
    guest.add("annotated.c", machine.prefix / "lib/libweft.a")
    guest.add("counts_itself.c")
    guest.run("""
        run() { name=$1; shift; weft record -o $name.weft "$@" 2> $name.said; }
        run whole --counters -- counts_itself annotated work 5000000 > counted
        run frames --counters -- annotated frames 1000000
        run cycles --sample-event cycles -- annotated work 5000000
        for side in 1 2; do run same$side --counters instructions -- annotated work 5000000; done
        run more --counters instructions -- annotated work 5150000
        run turns --counters cycles,instructions,inst_retired,r008,r0008,r00008,r000008,r011 \\
            -- annotated work 10000000
        echo 300 > /proc/sys/kernel/perf_event_max_sample_rate
        run throttled --sample-event cycles -- annotated work 5000000""")
    whole = guest.trace("whole")
    assert re.search("no counter of (cache-misses, )?branch-misses", whole.said)
    ours = dict(columns(whole.report_json("counters", "--thread", "annotated")["events"],
                        "event", "count"))
    counted = int((guest.results / "counted").read_text())
    assert ours["instructions"] == pytest.approx(counted, rel=0.03)
    assert counted < totals_of(whole)["instructions"] < 1.1 * counted
    [work] = [row for row in whole.report_json("counters")["functions"]
              if row["function"] == "work"]
    assert work["instructions_per_cycle"] == pytest.approx(1, abs=0.1)
    assert re.search(r"more work: (2\.[6-9]|3\.[0-4]) times",
                     guest.trace("frames").report("frames"))

    assert guest.trace("throttled").value("SELECT sum(event_count) FROM samples") > counted / 2
    answer = annotate(guest.trace("cycles"), "work", "--asm")
    assert answer["unit"] == "cycles" and answer["loops"][0]["share"] == pytest.approx(0.5, abs=0.1)
    assert {"udiv", "bl"} <= {row["text"].split()[0] for row in answer["instructions"]}
    assert "bl callee" in [row["text"] for row in answer["instructions"]]

    for other, status in ("same2", 0), ("more", 3):
        weft.run("diff", guest.trace("same1").path, guest.trace(other).path, "--only",
                 "instructions", "--fail-above", "1%", status=status)
    turns = guest.trace("turns")
    assert "took turns" in turns.report("counters")
    assert totals_of(turns)["r0008"] == pytest.approx(2 * counted, rel=0.15)

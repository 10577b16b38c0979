"""The whole tool on a real arm64 kernel, with pointer authentication, BTI and SVE."""
import dataclasses
import re
from pathlib import Path

import pytest

from annotating import annotate, totals_of
from calling import call_counts, functions_of
from guest import Guest, Machine, fetched
from harness import BUILD, columns, needs, release_only, run
from test_probes import ROUNDS
from test_probes_attached import JOBS, check_jobs
from test_usdt import TURNS, check_orders
from whole_tool import add_exits, check_the_whole_tool

pytestmark = [release_only, needs("aarch64-linux-gnu-g++")]
SIGNED = ["-mbranch-protection=standard"]
OTHER_KERNELS = {"39-bits": "39-bits", "16k-pages": "aarch64-debian13/boot/vmlinuz-*",
                 "64k-pages": "64k-pages"}


@pytest.fixture(scope="module")
def machine(installation):
    build, prefix = BUILD.parent / "aarch64", installation / "arm64"
    if not (build / "bin/weft").exists():
        pytest.skip("needs `make aarch64`")
    run(["cmake", "--install", build, "--prefix", prefix])
    return Machine("aarch64", fetched("aarch64/boot/vmlinuz-*"), prefix,
                   [Path("/usr/aarch64-linux-gnu/lib")],
                   [f"-idirafter{fetched('aarch64/usr/include/aarch64-linux-gnu')}"])


@pytest.fixture(params=[[], SIGNED], ids=["plain", "signed"])
def guest(request, weft, machine):
    return Guest(weft, machine, request.param)


def test_the_whole_tool(weft, machine):
    check_the_whole_tool(Guest(weft, machine, SIGNED))


@pytest.mark.slow
@pytest.mark.parametrize("kernel", OTHER_KERNELS)
def test_other_sizes_of_addresses_and_pages(weft, machine, kernel):
    other = dataclasses.replace(machine, kernel=fetched(OTHER_KERNELS[kernel]))
    check_the_whole_tool(Guest(weft, other, SIGNED))


@pytest.mark.slow
@pytest.mark.parametrize("kernel", OTHER_KERNELS)
def test_exceptions_pass_a_signed_landing(weft, machine, kernel):
    guest = Guest(weft, dataclasses.replace(machine, kernel=fetched(OTHER_KERNELS[kernel])), SIGNED)
    add_exits(guest)
    guest.run("""for way in throw longjmp cancel; do
        unchanged $way '--no-sample --calls lib_* --call-stacks' call_exits $way; done""")
    for way in "throw", "longjmp", "cancel":
        assert call_counts(guest.trace(way), "NOT ended")["lib_call_back"] == 200
    assert "main" in functions_of(guest.trace("throw"), "SELECT max(stack) FROM calls")


@pytest.mark.slow
def test_scalable_vectors_pass_every_hook(weft, machine):
    guest = Guest(weft, machine, ["-march=armv8.2-a+sve"])
    library = guest.add("aarch64/scalable.c", "-DLIBRARY", "-shared", "-fPIC", name="blending")
    guest.add("aarch64/scalable.c", library, name="scalable")
    guest.run(f"""mkdir -p {library.parent}; cp /programs/blending {library}
        for bytes in 16 64 256; do
            unchanged calls$bytes '--no-sample --call-stacks --calls blend' scalable $bytes
            unchanged probes$bytes '--no-sample --call-stacks --probe blend' scalable $bytes
        done""")
    for name in "calls16", "calls64", "calls256", "probes16", "probes64", "probes256":
        assert call_counts(guest.trace(name)) == {"blend": 10}


@pytest.mark.slow
def test_probes_in_started_programs(guest):
    guest.add("probed.c")
    guest.add("probed.c", "-static", "-Wl,--no-warnings", name="static")
    guest.add("usdt_points.c")
    guest.add("parses.cpp", "-std=c++17", "-w")
    add_exits(guest)
    guest.run("""
        unchanged shapes '--no-sample --probe *@probed' probed shapes
        unchanged static '--no-sample --probe weigh,depth_of' static shapes
        unchanged marks '--no-sample --probe usdt:shop:*,usdt:shop:order__start(str),adjacent' \\
            usdt_points
        unchanged parses '--no-sample --probe *' parses
        for way in throw longjmp cancel; do
            unchanged $way '--no-sample --probe *' call_exits $way; done""")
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


@pytest.mark.slow
def test_probes_in_running_programs(guest):
    guest.add("probed_server.c")
    guest.run(f"""
        serve probed_server 2; before=$answer
        attach jobs --no-sample --probe '{JOBS[1]}'; tell work; detach
        for round in 1 2 3; do
            attach spins --probe 'mix,usdt:shop:spin' --no-sample --on-full=drop
            tell progress
            kill -KILL $recorder; wait $recorder 2> /dev/null; tell progress
        done
        tell work; [ $answer = $before ] || echo 'FAILED: the code has changed'
        finish; rm spins.weft""")
    check_jobs(guest.trace("jobs"), 100)
    assert "no patched probes" not in guest.trace("spins").said


@pytest.mark.slow
def test_the_processors_counters(weft, machine):
    """Under -icount the emulator counts each instruction, as one cycle: of all CPUs alike."""
    guest = Guest(weft, dataclasses.replace(
        machine, emulator_options=["-icount", "shift=0", "-smp", "1"]))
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

"""--cgroup, --unit and --all. They record only inside a guest, never on this machine."""
import shutil
import tempfile
from pathlib import Path

import pytest

from guest import run_in_guest
from harness import Trace, Weft
from sampling import MS
from test_hangs import CYCLE, deadlocked

SCRIPT = """
unit=/sys/fs/cgroup/system.slice/shop.service
echo +pids > /sys/fs/cgroup/cgroup.subtree_control
mkdir -p $unit/workers
as_user='setpriv --reuid=1000 --regid=1000 --clear-groups'
inside() { sh -c 'echo $$ > $0/cgroup.procs; exec "$@"' "$@"; }
attach() {
    name=$1; shift
    weft record -o $name "$@" 2>$name.said &
    recorder=$!
    until grep -q attached $name.said || ! kill -0 $recorder; do sleep 0.1; done
}
detach() { kill -TERM $recorder; wait $recorder; echo "$name: $?"; }
mkfifo input; exec 3<>input
inside $unit hung cycle <&3 >/dev/null &
sleep 1

attach unit.weft --unit shop --sample 199 --waits
service busy 500 &
outside=$!
inside $unit/workers unshare -pfm $as_user service busy 501
inside $unit service workers xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx <&3 &
wait $outside; sleep 2
detach

attach all.weft --all --sample 199
$as_user service busy 502
detach

attach periods --cgroup /system.slice --every 1s
inside $unit service busy 1500
detach

attach hitch.weft --cgroup $unit --trigger 'request>300ms' --around 100ms --max-saves 1
inside $unit service slow_request
detach

mkdir /sys/fs/cgroup/brief
attach gone.weft --cgroup brief
inside /sys/fs/cgroup/brief service busy 100
rmdir /sys/fs/cgroup/brief
wait $recorder; echo "gone.weft: $?"

$as_user weft record --all -o /dev/null 2>user.said; echo "user: $?"
rm input
"""


@pytest.fixture(scope="module")
def guest(installation):
    weft = Weft(installation / "prefix", installation / "programs",
                Path(tempfile.mkdtemp(dir=installation)))
    programs = [weft.compile("service.c"), weft.compile("hung.c", link=None)]
    weft.folder = run_in_guest(weft, SCRIPT, [*programs, Path(shutil.which("setpriv"))])
    return weft


def recorded(guest, name):
    log = (guest.folder / "log").read_text()
    assert f"{name}: 0" in log, log + (guest.folder / f"{name}.said").read_text()
    return Trace(guest, guest.folder / name)


def served_ns(trace):
    return dict(trace.rows("""SELECT command, sum(weight_ns) FROM samples JOIN stacks USING (stack)
        JOIN threads USING (thread) JOIN processes USING (process) WHERE function = 'serve'
        GROUP BY 1"""))


@pytest.mark.slow
class TestInGuest:
    def test_a_unit_has_its_processes_and_no_others(self, guest):
        trace = recorded(guest, "unit.weft")
        served = served_ns(trace)
        assert set(served) == {"service busy 501", "'service: worker 0'", "'service: worker 1'"}
        assert served["service busy 501"] == pytest.approx(501 * MS, rel=0.25)
        assert deadlocked(trace) == CYCLE
        assert trace.losses() == {}
        assert trace.value("SELECT count(*) FROM processes WHERE untraced IS NOT NULL") == 0
        assert trace.value("SELECT count(*) FROM waits WHERE waker IS NOT NULL")

    def test_the_whole_machine(self, guest):
        trace = recorded(guest, "all.weft")
        assert served_ns(trace)["service busy 502"] == pytest.approx(502 * MS, rel=0.25)
        assert trace.value("SELECT count(*) FROM processes WHERE command = '[kthreadd]'") == 1
        assert trace.value("SELECT min(tid) FROM threads") == 1
        assert trace.value("SELECT avg(name = '') FROM samples JOIN threads USING (thread)") < 0.02
        assert deadlocked(trace) == CYCLE

    def test_periods_of_a_cgroup(self, guest):
        trace = recorded(guest, "periods")
        assert len(list(trace.path.iterdir())) >= 2
        assert served_ns(trace) == {"service busy 1500": pytest.approx(1500 * MS, rel=0.25)}
        assert deadlocked(trace) == CYCLE

    def test_a_trigger_in_a_cgroup(self, guest):
        assert recorded(guest, "hitch.weft").value("SELECT max(dur_ns) FROM zones") > 400 * MS

    def test_a_cgroup_that_vanishes_keeps_what_was_recorded(self, guest):
        assert "service busy 100" in served_ns(recorded(guest, "gone.weft"))
        assert "cgroup brief is gone" in (guest.folder / "gone.weft.said").read_text()

    def test_a_user_without_the_privilege_is_told(self, guest):
        assert "user: 125" in (guest.folder / "log").read_text()
        [line] = (guest.folder / "user.said").read_text().splitlines()
        assert "use sudo" in line


@pytest.mark.parametrize("arguments, words", [
    (["--cgroup", "/no/such/group"], "there is no cgroup /no/such/group"),
    (["--cgroup", "/tmp"], "there is no cgroup"),
    (["--unit", "no-such-unit"], "no unit no-such-unit.service is running"),
    (["--unit", "no-such-unit", "true"], "give only one of"),
    (["--unit", "no-such-unit", "--cgroup", "/no/such/group"], "give only one of"),
    (["--unit", "no-such-unit", "--no-sample"], "not --no-sample")])
def test_what_is_refused_before_anything_is_recorded(weft, arguments, words):
    assert words in weft.run("record", *arguments, status=125).stderr
    assert not list(weft.folder.iterdir())

"""What a recording with --every costs a server under load."""
from bench_waits import measure_redis
from measure import Bench


def measure(bench: Bench) -> None:
    recording = [str(bench.weft), "record", "--every", "2s", "--keep", "10s", "-o",
                 str(bench.scratch / "periods"), "--"]
    measure_redis(bench, "continuous", recording, at_least=0.99)

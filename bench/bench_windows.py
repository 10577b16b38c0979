"""What a zone costs in a Windows program, under Wine."""
from pathlib import Path
from typing import Union

from measure import WORKLOADS, Bench, interleave, ratios, run

# A thread's clock moves in steps of 10 ms there, so a run has to be long.
ZONES = 50_000_000


def measure(bench: Bench) -> None:
    installed = bench.build.parent / "windows"
    if not installed.exists():
        return bench.skip("a zone under Wine", "needs `make windows`")
    env = {"WINEPREFIX": str(bench.scratch / "wine"), "WINEDEBUG": "-all", "DISPLAY": "",
           "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=d",
           "WINEPATH": str(installed / "bin")}

    def compiled(name: str, extra: Union[str, Path]) -> Path:
        output = bench.scratch / f"{name}.exe"
        run(["x86_64-w64-mingw32-gcc-posix", "-O2", "-g", "-static", "-pthread", "-o", output,
             f"-I{installed}/include", WORKLOADS / "zones.c", extra])
        return output

    def alone(program: Path) -> float:
        return float(run(["wine", program, str(ZONES)], env=env).stdout)

    def recorded(program: Path) -> float:
        bench.trace.unlink(missing_ok=True)
        result = run(["wine", installed / "bin" / "weft.exe", "record", "-o", bench.trace, program,
                      str(ZONES)], env=env)
        if "nothing was lost" not in result.stderr:
            raise RuntimeError(f"a recording lost events:\n{result.stderr}")
        return float(result.stdout)

    floor = compiled("floor", "-DFLOOR")
    static = compiled("static", installed / "lib" / "libweft.a")
    shared = compiled("shared", installed / "lib" / "libweft.dll.a")
    Path(env["WINEPREFIX"]).mkdir()
    run(["wineserver", "-p60"], env=env)
    try:
        run(["wine", "wineboot"], env=env)
        times = interleave({"floor": lambda: alone(floor), "static": lambda: recorded(static),
                            "DLL": lambda: recorded(shared)})
    finally:
        run(["wineserver", "-k"], env=env)
    bench.show("the floor under Wine", times["floor"], "ns")
    for link in ("static", "DLL"):
        bench.show(f"a zone under Wine, {link}", ratios(times[link], times["floor"]), "x floor",
                   at_most=1.3)

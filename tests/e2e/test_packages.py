"""The packages, and each way in which a project can get weft."""
import os
import re
import shlex
import shutil

import pytest

from harness import BUILD, PROGRAMS, ROOT, Weft, needs, release_only, run

pytestmark = release_only
CONSUMER = PROGRAMS / "consumer"


def check_installation(prefix, folder):
    """Builds a program through pkg-config, and records it with that installation."""
    weft = Weft(prefix, folder, folder)
    flags = run(["pkg-config", "--cflags", "--libs", "weft"],
                env={"PKG_CONFIG_LIBDIR": str(prefix / "lib" / "pkgconfig")}).stdout
    run(["gcc", CONSUMER / "hello.c", *shlex.split(flags), "-o", folder / "hello"])
    trace = weft.record(folder / "hello", options=["--heap"],
                        env={"LD_LIBRARY_PATH": str(prefix / "lib")})
    assert "ld.so" not in trace.result.stderr
    assert trace.zone_counts() == {"hello": 1}
    assert "hello" in trace.report("zones")
    for name in ["man/man1/weft.1", "bash-completion/completions/weft", "doc/weft/copyright",
                 "zsh/vendor-completions/_weft"]:
        assert (prefix / "share" / name).stat().st_size


def make_package(kind, folder):
    run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-G", kind, "-B", folder])
    [package] = folder.glob("weft*")
    return package


@needs("dpkg-shlibdeps", "file")
def test_the_deb(weft):
    package = make_package("DEB", weft.folder / "out")
    run(["dpkg-deb", "--extract", package, weft.folder])
    check_installation(weft.folder / "usr", weft.folder)
    depends = {word.split()[0] for word in
               re.split("[,|]", run(["dpkg-deb", "--field", package, "Depends"]).stdout)}
    needed = re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "-d", weft.binary]).stdout)
    assert len(needed) > 5
    owners = run(["dpkg-query", "--search", *(f"*/{name}" for name in needed)]).stdout.splitlines()
    for name in needed:
        assert depends & {line.split(":")[0] for line in owners if line.endswith(name)}, name
    assert not any(name.endswith("-dev") for name in depends)


def check_consumer(weft, *options, env=None):
    build = weft.folder / "consumer"
    run(["cmake", "-S", CONSUMER, "-B", build, "-G", "Ninja", *options], env=env)
    run(["cmake", "--build", build])
    trace = weft.record("sh", "-c", "./shared && ./static && ./tracy", cwd=build)
    assert trace.zone_counts().items() >= {("hello", 2), ("named", 2)}
    return build


@pytest.mark.parametrize("option", ["CMAKE_PREFIX_PATH={}", "Tracy_DIR={}/lib/cmake/weft/tracy"])
def test_find_package(weft, option):
    check_consumer(weft, "-D" + option.format(weft.prefix))


@pytest.fixture
def url(weft):
    """A repository of the working tree, without what git ignores."""
    repository = weft.folder / "weft.git"
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}", "-c", "user.name=test",
           "-c", "user.email=test@invalid", "-c", "core.compression=0"]
    run(["git", "init", "--bare", "--initial-branch=main", repository])
    for command in ["add", "--all"], ["commit", "--no-gpg-sign", "--no-verify", "--message=weft"]:
        run([*git, *command], cwd=ROOT)
    return repository.as_uri()


@needs("git")
def test_fetch_content_needs_only_a_c_compiler(weft, url):
    build = check_consumer(weft, f"-DWEFT_URL={url}", env={"CXX": "false", "PKG_CONFIG": "false"})
    found = re.findall(r"^(\w+):FILEPATH=/", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    assert found and [name for name in found if not name.startswith(("CMAKE_", "GIT_"))] == []


@pytest.mark.slow
@needs("git")
def test_a_clone_builds_and_installs(weft, url):
    source, build, prefix = (weft.folder / name for name in ["source", "build", "prefix"])
    run(["git", "clone", url, source])
    run(["cmake", "-S", source, "-B", build], timeout=300)
    run(["cmake", "--build", build, "--parallel", os.cpu_count()], timeout=1500)
    run(["cmake", "--install", build, "--prefix", prefix])
    shutil.rmtree(source)
    shutil.rmtree(build)
    check_installation(prefix, weft.folder)

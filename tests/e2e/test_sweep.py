"""Ordinary command lines, with every source on, run as they do without weft."""
import shutil

import pytest

from harness import AS_ORDINARY_USER, needs_root, run

pytestmark = pytest.mark.slow

EVERY_SOURCE = ["--heap", "--locks", "--waits", "--stacks", "--gl", "--calls", "*,!str*,!mem*"]
PYTHON = "/usr/bin/python3"
PREPARATION = """
    seq 2000 > numbers; seq 5 7 2000 > fewer; mkdir -p tree/a tree/b; cp numbers tree/a/one
    printf 'pear 3\\napple 1\\nfig 2\\napple 4\\n' > fruit; gzip -kn numbers
    echo 'int main(void) { return 7; }' > seven.c
    printf '#include <vector>\\nint main() { return std::vector<int>(3).size(); }' > three.cpp
    printf 'package main\\nfunc main() { println(1) }' > one.go
    echo 'fn main() { println!("{}", 6 * 7); }' > answer.rs
    printf 'all: a b\\n\\t@echo done\\na b:\\n\\t@sleep 0.05\\n' > Makefile
    echo 'message(STATUS "from cmake")' > script.cmake
    printf 'rule say\\n  command = echo said\\nbuild it: say\\n' > build.ninja
    chmod -R a+rwX .
"""
# Each is given to `sh -c`, and must print the same each time.
COMMANDS = [
    "true", "false", "echo hello", "sleep 0.05", "seq 100000 | tail -1", "yes | head -3",
    "cat numbers | wc", "tac numbers | head -2", "sort -rn numbers | head -2",
    "sort --parallel=2 -S 1M numbers numbers | uniq -c | tail -1", "cut -d' ' -f1 fruit",
    "tr a-z A-Z < fruit", "paste fruit fruit", "od -c fruit", "base64 fruit | base64 -d",
    "sha256sum numbers", "md5sum numbers", "cksum numbers", "factor 600851475143", "expr 6 '*' 7",
    "dd if=numbers bs=512 count=2 status=none | wc -c", "ls -R tree", "du -s --apparent-size fruit",
    "stat -c %s numbers", "find tree -type f -exec wc -l {} +", "ls tree | xargs -P 2 -n 1 true",
    "cp -r tree $$ && rm -r $$", "timeout 0.1 sleep 5", "nice true", "nohup true", "env -i true",
    "stdbuf -oL cat fruit", "setsid -w true", "flock fruit echo locked", "taskset 1 nproc",
    "date -u -d @0", "id -u root", "getent passwd root", "locale -a",
    "iconv -t UTF-16 fruit | wc -c", "grep -c 1 numbers", "grep -P '^1\\d9$' numbers",
    "sed 's/a/A/g' fruit", "awk '{ sum += $2 } END { print sum }' fruit",
    "diff numbers fewer | wc -l", "cmp numbers fewer", "gzip -dc numbers.gz | tail -1",
    "xz -T2 < numbers | xz -d | tail -1", "bzip2 < numbers | bzip2 -d | tail -1",
    "zstd -T2 < numbers | zstd -d | tail -1", "tar cf - tree | tar tf - | sort", "file -b seven.c",
    "ldd /bin/true | wc -l", "/lib64/ld-linux-x86-64.so.2 /bin/echo loaded",
    "bash -c 'for i in 1 2; do (echo $i); done'",
    "bash -c 'trap \"echo caught\" USR1; kill -USR1 $$'", "bash -c 'cat <(echo substituted)'",
    "bash -c 'ulimit -v 200000; sort -n fewer | tail -1'", "bash -c 'ulimit -s 256; ls tree'",
    "bash -c 'ulimit -n 8; cat fruit'", "zsh -fc 'print -l {1..3}'", "kill -SEGV $$",
    "perl -e 'print fork ? (wait, 1)[1] : 0'", "perl -Mthreads -e 'print async { 5 }->join'",
    "perl -e 'system(\"echo\", \"child\"); print `echo piped`'",
    f"{PYTHON} -c 'print(sum(range(100000)))'", f"{PYTHON} -c 'import json, sqlite3, ssl, ctypes'",
    f"{PYTHON} -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1, -2]))'",
    f"{PYTHON} -c 'import concurrent.futures as f; f.ThreadPoolExecutor().submit(int).result()'",
    f"{PYTHON} -c 'import asyncio; asyncio.run(asyncio.sleep(0.01))'",
    f"{PYTHON} -c 'import subprocess; subprocess.run([\"echo\", \"run\"])'",
    f"{PYTHON} -X faulthandler -c 'raise SystemExit(3)'", "lua5.4 -e 'print(pcall(error))'",
    "lua5.4 -e 'print(coroutine.wrap(function() return 4 end)())'",
    "node -p '[1, 2].map(x => x * x)'",
    "node -e 'new (require(\"worker_threads\").Worker)(\"console.log(1)\", {eval: true})'",
    "node -e 'console.log(require(\"child_process\").execSync(\"echo 2\") + \"\")'",
    "sqlite3 :memory: 'SELECT count(*) FROM generate_series(1, 100000)'",
    "redis-server --test-memory 1 > /dev/null", "redis-cli --version", "psql --version",
    "git hash-object numbers", "git diff --no-index --stat numbers fewer",
    "git init -q $$ && cd $$ && git status -s && git gc -q", "openssl dgst -sha512 numbers",
    "openssl enc -aes-256-ctr -K 00 -iv 00 -in numbers 2> /dev/null | cksum",
    "gcc -O2 seven.c -o $$.out && ./$$.out", "gcc -static seven.c -o $$.out && ./$$.out",
    "gcc -fsanitize=address seven.c -o $$.out && ./$$.out", "g++ three.cpp -o $$.out && ./$$.out",
    "clang -fsyntax-only three.cpp", "objdump -d /bin/true | wc -l", "readelf -h /bin/true | wc -l",
    "nm -D /bin/true | wc -l", "make -j2", "cmake -P script.cmake", "ninja -n", "gofmt one.go",
    "go version", "/usr/bin/rustc answer.rs -o $$.out && ./$$.out", "valgrind -q echo checked",
    "gdb -batch -nx -ex 'print 6 * 7'", "dpkg --compare-versions 1 lt 2", "protoc --version",
    "groff -Tascii fruit | head -1", "/usr/bin/time -f '' true",
]


@pytest.mark.parametrize("how", [pytest.param("root", marks=needs_root), "user", "container"])
@pytest.mark.parametrize("command", COMMANDS)
def test_an_ordinary_command(weft, container, how, command):
    program = command.split()[0]
    if not shutil.which(program) and program != "kill":
        pytest.skip(f"not installed: {program}")
    run(["sh", "-c", PREPARATION], cwd=weft.folder)
    prefix = {"root": [], "user": AS_ORDINARY_USER, "container": container}[how]
    trace = weft.record_unchanged("sh", "-c", command, options=EVERY_SOURCE, prefix=prefix,
                                  env={"HOME": str(weft.folder)})
    # A busy machine may cost records of the kernel's, but never an event of the program's.
    assert trace.losses().keys() <= {"samples", "wait stacks", "sampling pauses",
                                     "scheduler records"}
    for kind in "summary", "cpu", "waits", "locks", "heap", "leaks", "calls":
        trace.report(kind)

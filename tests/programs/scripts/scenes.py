"""Each scene is a function. A comment at the end of a line lets a test find that line."""
import ctypes
import os
import sys
import threading
import time
import zlib

clock = time.thread_time


def spin(seconds):
    end = clock() + seconds
    while clock() < end:
        for _ in range(2000):  # spins
            pass


def alpha():
    spin(0.0003)


def beta():
    spin(0.0009)


def alternate():
    """Prints the share of alpha, by its own clock."""
    spent = {alpha: 0, beta: 0}
    while sum(spent.values()) < 0.8:
        for function in spent:
            start = clock()
            function()  # alternates
            spent[function] += clock() - start
    print(spent[alpha] / sum(spent.values()))


class Größe:
    def __init__(self):
        spin(0.1)


def steps():
    yield Größe()


def compare(first, second):
    next(steps())
    return 0


def through_c():
    comparison = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, comparison)  # sorts
    data, end = os.urandom(1 << 18), clock() + 0.1
    while clock() < end:
        zlib.compress(data)  # compresses


def in_kernel():
    zeroes, end = os.open("/dev/zero", os.O_RDONLY), clock() + 0.3
    buffer = bytearray(1 << 22)
    while clock() < end:
        os.readv(zeroes, [buffer])  # reads


def sleep():
    time.sleep(0.03)  # sleeps briefly
    time.sleep(0.06)  # sleeps longer


def hog():
    spin(0.15)


def contend():
    threads = [threading.Thread(target=hog) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def allocate():
    first = [bytes(70001) for _ in range(10)]  # allocates
    second = bytes(90001)  # allocates more
    return first, second


def generate():
    """Each function takes the memory of the one before."""
    for number in range(200):
        scope = {}
        exec(compile(f"def made{number}(): bytes({100000 + number})", f"<{number}>", "exec"), scope)
        scope.pop(f"made{number}")()


def recurse(depth=3000):
    sys.setrecursionlimit(5000)
    return recurse(depth - 1) if depth else bytes(123456)


def fork():
    child = os.fork()
    (alpha if child else beta)()
    if child:
        os.waitpid(child, 0)
        os.execv(sys.executable, [sys.executable, __file__, "hog"])
    spin(0.15)
    os._exit(0)


def churn():
    """Calls of every kind, in threads that start, end and outlive the interpreter."""
    def busy():
        while True:
            sorted(range(20), key=lambda n: sum(x for x in range(n)))
            zlib.compress(bytes(3000))

    def brief():
        try:
            recurse(300)
            raise ValueError
        except ValueError:
            exec("class C: __del__ = lambda self: bytes(5000)\nC()", {})

    sys.setswitchinterval(0.0002)
    for _ in range(2):
        threading.Thread(target=busy, daemon=True).start()
    for _ in range(60):
        thread = threading.Thread(target=brief)
        thread.start()
        thread.join()
        brief()
    print("done")


if __name__ == "__main__":
    globals()[sys.argv[1]]()

"""Runs a command and measures it, with all the processes that it starts."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import psutil

DAYBOOK = str(Path(sys.executable).with_name("daybook"))


class Measured(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


@contextmanager
def _resident(pid):
    """Samples of the summed resident sizes of a process and all that it has started."""
    sizes, ended = [0], Event()

    def look():
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            sizes.append(sum(each.memory_info().rss for each in (root, *root.children(recursive=True))))

    def sample():
        while not ended.wait(0.1):
            look()

    Thread(target=sample, daemon=True).start()
    try:
        yield sizes
    finally:
        ended.set()
        look()


def measure(*command, cwd=None, env=None, typed="", codes=(0,)):
    """CPU is user and system time. Memory is the peak of the summed resident sizes."""
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=output, stderr=output
        )
        with _resident(child.pid) as sizes:
            with child.stdin:
                child.stdin.write(typed.encode())
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in codes:
            output.seek(0)
            sys.exit(f"{command} exited with {child.returncode}:\n{output.read().decode()[-3000:]}")
    return Measured(wall, usage.ru_utime + usage.ru_stime, max(*sizes, usage.ru_maxrss * 1024) / 1e6)


def measure_call(call, pid=None):
    """What a process that is already running spends during the call. By default it is this one."""
    process = psutil.Process(pid)
    with _resident(process.pid) as sizes:
        spent, began = sum(process.cpu_times()[:4]), time.perf_counter()
        call()
        wall, cpu = time.perf_counter() - began, sum(process.cpu_times()[:4]) - spent
    return Measured(wall, cpu, max(sizes) / 1e6)

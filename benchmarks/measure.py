"""Runs a command and measures it, with all the processes that it starts."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import psutil

DAYBOOK = str(Path(sys.executable).with_name("daybook"))


class Measured(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def measure(*command, cwd=None, env=None):
    """CPU is user and system time. Memory is the peak of the summed resident sizes."""
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), cwd=cwd, env=env, stdout=output, stderr=output)
        peaks, ended = [0], Event()

        def sample():
            while not ended.wait(0.1):
                with suppress(psutil.Error):
                    root = psutil.Process(child.pid)
                    peaks.append(
                        sum(each.memory_info().rss for each in (root, *root.children(recursive=True)))
                    )

        Thread(target=sample, daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - began
        ended.set()
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            output.seek(0)
            sys.exit(f"{command} exited with {child.returncode}:\n{output.read().decode()[-3000:]}")
    return Measured(wall, usage.ru_utime + usage.ru_stime, max(max(peaks), usage.ru_maxrss * 1024) / 1e6)

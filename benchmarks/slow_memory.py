"""One trial against eight, when the memory takes a second a call: python -m benchmarks.slow_memory"""

import tempfile
import time
from pathlib import Path

import trials
from tests.standin.server import StandIn

SLEEPER = """
import time
from memory.scratchpad import Scratchpad

class Sleeper(Scratchpad):
    def close(self, transcript):
        time.sleep(1)
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, StandIn() as quick, StandIn(delay=1) as slow:
        (sleeper := Path(scratch, "sleeper.py")).write_text(SLEEPER)
        kinds = {
            "its own blocking code": str(sleeper),
            "consolidate, on a slow model": {"name": "consolidate", "model": slow.agent()},
            "mem0, on a slow model": {"name": "mem0", "model": slow.agent()},
        }
        for name, memory in kinds.items():
            seconds = []
            for seeds, days in ((1, 1), (1, 10), (8, 10)):  # The first run pays for the imports.
                began, out = time.perf_counter(), Path(scratch, f"{name}-{seeds}-{days}")
                keys = {"seeds": range(seeds), "days": days, "regret": False, "max_cost": 100}
                trials.run(agents=quick.agent(), memory=memory, out=out, **keys)
                seconds.append(time.perf_counter() - began)
            print(f"{name}: one trial {seconds[1]:.1f} s, eight {seconds[2]:.1f} s")

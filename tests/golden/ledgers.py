"""A small ledger for each built-in world, which pins what that version of it does.

make golden                 remakes those of worlds that are new or have a new version
make golden WORLDS=fleet    remakes that one regardless, for a version that has not been released
"""

import lzma
import sys
import tempfile
from pathlib import Path

import trials
from trials.play import catalog

HERE = Path(__file__).parent
PLAYERS = [{"name": "apprentice", "slip": 0.15, "lapse": 0.15}, "random"]
"""Between them they take and miss lessons, and make calls that are refused."""


def golden(world):
    return HERE / f"{world}-{catalog.business(world).version}.duckdb.xz"


def make(world):
    with tempfile.TemporaryDirectory() as place:
        run = trials.run(businesses=world, agents=PLAYERS, seeds=11, regret=False, workers=0, out=place)
        assert run.status().counts == {"finished": len(PLAYERS)}
        packed = lzma.compress((run.folder / "ledger.duckdb").read_bytes(), preset=9)
    for earlier in HERE.glob(f"{world}-*.duckdb.xz"):
        earlier.unlink()
    golden(world).write_bytes(packed)
    print(f"{golden(world).name}: {len(packed):,} bytes")


if __name__ == "__main__":
    for name in sys.argv[1:] or [each for each in catalog.built_in_businesses() if not golden(each).exists()]:
        make(name)

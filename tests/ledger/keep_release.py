"""Keeps a small project as a release left it, for later ones to take up. Give it that release's command:

    python -m tests.ledger.keep_release PATH/daybook FORMAT

The business is the release's own template, so the project does not depend on any built-in world's version.
"""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.standin.server import StandIn
from tests.standin.talk import Fault

STUDY = """businesses = "bakery.py"
agents = ["apprentice", {{ name = "openai-chat:kept", label = "model", base_url = "{url}/v1", prices = {{ input = 3, output = 15 }} }}]
days = 8
workers = 0
max_cost = 4
"""


def main(daybook, number):
    with tempfile.TemporaryDirectory(prefix="project-", dir="/tmp") as place, StandIn() as server:

        def run(*words, code=0):
            assert subprocess.run([daybook, *words], cwd=place).returncode == code

        run("new", "business", "bakery")
        Path(place, "study.toml").write_text(STUDY.format(url=server.url))
        server.script = [None] * 10 + [Fault("no_quota")]  # In the middle of the fourth wake.
        run("run", "study.toml", "--out", "run", "--no-report", "--no-regret", code=3)
        run("fork", "run", "apprentice", "--day", "5", "--memory", "journal")
        with tarfile.open(Path(__file__).with_name(f"format{number}-project.tar.xz"), "w:xz") as archive:
            for name in ("bakery.py", "run"):
                archive.add(Path(place, name), name)


if __name__ == "__main__":
    main(*sys.argv[1:])

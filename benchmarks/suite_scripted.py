"""Plays the scripted players on the standard suite, and replaces the results that ship with Daybook.

python -m benchmarks.suite_scripted
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import tomli_w

from benchmarks.measure import DAYBOOK
from reports.summary import suite_file

STUDIES = [
    {"agents": ["idle", "random", "apprentice", "expert"], "memory": "none"},
    {
        "agents": ["apprentice", {"name": "apprentice", "label": "conclusions", "keeps": "conclusions"}],
        "memory": "scratchpad",
    },
]


def main():
    with tempfile.TemporaryDirectory() as folder:
        for number, study in enumerate(STUDIES):
            Path(folder, f"{number}.toml").write_text(tomli_w.dumps(study))
            subprocess.run([DAYBOOK, "suite", f"{number}.toml", "--size", "full"], cwd=folder, check=True)
        shutil.rmtree(suite_file.SCRIPTED, ignore_errors=True)
        for path in Path(folder).glob("runs/*/*.json"):
            suite = suite_file.read(path).suite
            (suite_file.SCRIPTED / suite).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, suite_file.SCRIPTED / suite / path.name.removeprefix(f"{suite}-"))


if __name__ == "__main__":
    main()

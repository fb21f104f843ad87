"""What a plain `pip install` gives. `make lint` checks that the declared libraries are those imported."""

import json
import subprocess
import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path
from zipfile import ZipFile

import tomli_w
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.standin.formats import FORMATS
from tests.standin.server import StandIn

ROOT = Path(__file__).parent.parent
PACKAGES = ("businesses", "ledger", "memory", "reports", "trials")
WITH_MODULES_HIDDEN = """
import json, sys
hidden, commands = json.loads(sys.argv[1])
sys.modules.update(dict.fromkeys(hidden))
from trials.cli import app
for command in commands:
    assert not app(command.split(), standalone_mode=False), command
"""


def brought_by(name, extras=frozenset(), seen=None):
    """The names of a library and of all that installing it brings."""
    seen = set() if seen is None else seen
    if (key := (canonicalize_name(name), frozenset(extras))) not in seen:
        seen.add(key)
        for need in map(Requirement, requires(name) or ()):
            if not need.marker or any(need.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
                brought_by(need.name, need.extras, seen)
    return {name for name, _ in seen}


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    files = {path for package in PACKAGES for path in (ROOT / package).rglob("[!.]*") if path.is_file()}

    with ZipFile(wheel) as built:
        held = {ROOT / name for name in built.namelist() if name.startswith(PACKAGES)}

    assert held == {path for path in files if path.suffix != ".pyc"}


def test_every_provider_and_the_reports_work_without_any_extra(tmp_path, bakery):
    default = brought_by("daybook-trials")
    hidden = [
        module
        for module, libraries in packages_distributions().items()
        if default.isdisjoint(map(canonicalize_name, libraries)) and module not in PACKAGES
    ]
    assert {"scipy", "onnxruntime", "inspect_ai", "distributed", "tiktoken"} <= set(hidden)
    commands = ["run study.toml --out r", "report r", "plan r --budget 9"]

    with StandIn() as server:
        agents = [server.agent(form) for form in FORMATS]
        study = {"businesses": bakery, "agents": agents, "days": 2, "seeds": [0, 1], "workers": 0}
        (tmp_path / "study.toml").write_text(tomli_w.dumps(study))
        script = [sys.executable, "-c", WITH_MODULES_HIDDEN, json.dumps([hidden, commands])]
        done = subprocess.run(script, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "<html" in (tmp_path / "r" / "report.html").read_text()

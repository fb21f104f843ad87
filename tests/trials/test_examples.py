import filecmp
import re
import shutil
from pathlib import Path

import pytest

import trials
from tests.standin.server import StandIn
from trials.play import catalog

ROOT = Path(__file__).parents[2]
ROW = r"\| `([\w-]+)` \| .*\? \| ([\d,]+) \| \$\d+ \|"
LISTED = dict(re.findall(ROW, (ROOT / "docs" / "studies.md").read_text()))


def test_the_docs_list_every_ready_study():
    assert LISTED.keys() == {path.stem for path in (ROOT / "examples").glob("*.toml")}


@pytest.mark.parametrize("name", LISTED)
def test_a_ready_study_is_the_size_that_the_docs_say_and_its_sql_answers(daybook, name):
    study = ROOT / "examples" / f"{name}.toml"
    (query,) = re.findall(r'# daybook sql \S+ "(.*)"', study.read_text())
    assert f", {LISTED[name]} wakes." in daybook("run", study, "--dry-run").out
    with StandIn() as server:
        keys = {"agents": server.agent(), "days": 4} if name == "memory-systems" else {"agents": "apprentice"}
        run = trials.run(study, seeds=0, out="r", workers=0, regret=False, **keys)
    assert set(run.trials["status"]) == {"finished"}
    answer = run.sql(query)
    assert answer.height >= 1
    assert answer[:, 1].null_count() < answer.height


def test_an_installed_user_gets_the_examples_with_no_checkout(daybook):
    assert "daybook run examples/pilot.toml --dry-run" in daybook("new", "examples").out
    assert "Nothing was run" in daybook("run", "examples/skills.toml", "--dry-run", "--agent", "idle").out
    assert trials.Run("examples/model-played").trials.height
    assert "already exists" in daybook("new", "examples", code=2).err


def test_reading_the_sample_leaves_a_checkout_clean(daybook):
    sample = ROOT / "examples" / "model-played"
    shutil.copytree(sample, "sample")
    daybook("sql", "sample", "FROM leaderboard")
    is_unchanged = filecmp.cmp("sample/ledger.duckdb", sample / "ledger.duckdb", shallow=False)
    assert is_unchanged, (
        "its views are old: run `daybook sql examples/model-played 'FROM meta'`, and commit it"
    )


def test_the_model_played_ledger_is_read_whatever_todays_worlds_are(daybook, monkeypatch):
    shutil.copytree(ROOT / "examples" / "model-played", "sample")
    trial = trials.Run("sample").trials.row(0, named=True)
    monkeypatch.setattr(catalog.business(trial["business"]), "version", trial["business_version"] + 1)

    summary = daybook("report", "sample", "--json").json()

    assert summary["finished"] == summary["trials"] > 0
    assert "## Calls" in daybook("show", "sample", trial["trial_id"]).out
    said = daybook("verify", "sample", "--workers", 0, code=2).err
    assert f"Daybook {trial['daybook_version']} can run them" in said

import json
import tomllib
from pathlib import Path

import pytest

from trials.errors import BadInput
from trials.running import loading

CLEAN = """businesses = ["fleet"]
agents = ["apprentice"]
memory = ["none", "journal"]
seeds = [0, 1, 2]

[settings]
difficulty = "hard"
"""


def trials_of(tmp_path, text, **flags):
    path = tmp_path / "mes études" / "a study.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return loading.from_file(path, flags)[0].trials


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.upper(),
        CLEAN.replace('["fleet"]', '" Fleet "').replace("businesses", "business"),
        CLEAN.replace("[0, 1, 2]", '"0-2"'),
        CLEAN.replace("[0, 1, 2]", '["0 \u2013 1", 2, 2]'),
        CLEAN.replace('["apprentice"]', '[{ Name = "Apprentice" }]'),
        CLEAN.replace('"hard"', '["Hard"]'),
        CLEAN.replace('["none", "journal"]', '"none, journal"'),
    ],
)
def test_a_study_as_people_save_it_means_the_same(tmp_path, typed):
    assert trials_of(tmp_path, typed) == trials_of(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (CLEAN, "", "is empty"),
        ("seeds", "seedz", "Did you mean 'seeds'"),
        ('"fleet"', '"flete"', "Did you mean 'fleet'"),
        ('"journal"', '"jornal"', "Did you mean 'journal'"),
        ('"apprentice"', '"aprentice"', "Did you mean 'apprentice'"),
        ("difficulty", "dificulty", "Did you mean 'difficulty'"),
        ('"hard"', '"brutal"', "'easy', 'standard' or 'hard'"),
        ('"hard"', '"hard"\ndays = 4000', "3653"),
        ('"hard"', '"hard"\nmax_cost = 5', "above the first [table]"),
        ("[settings]", "[analysis]\nrepeats = 2\n[settings]", "above the first [table]"),
        ('"journal"', '{ name = "journal", days = 5 }', "above the first [table]"),
        ("[settings]\n", "", "goes under [settings]"),
        ("memory", "strategies", "go in `memory`"),
        ('"hard"', '"hard"\ncap = 500', "Did you mean memory.cap?"),
        ('"apprentice"', '"claude-sonnet-5-5"', "Did you mean 'anthropic:claude-sonnet-5-5'"),
        ("[0, 1, 2]", "0-2", "seeds = 0-2\nText goes in quotes"),
        ('"hard"', "\u201chard\u201d", "straight quotes"),
        (' "hard"', '\u00a0"hard"', "special space"),
        ('"hard"', "True", "lower case"),
        ("seeds =", "seeds:", "key = value"),
        ("businesses", "```toml\nbusinesses", "backticks"),
        ('"journal"', '"C:\\Users\\me.md"', "single quotes"),
        ('"journal"', '{\nname = "journal" }', "on one line"),
        ('"hard"', "sk-ant-" + "a1" * 20, "difficulty = ***"),
        ('"hard"', "[]", "empty list"),
        ("[0, 1, 2]", '"9-3"', "range of seeds"),
        ("[0, 1, 2]", '"0-999999999999"', "100,000"),
        ("[0, 1, 2]", '"0-60000"', "100,000"),
        ("[0, 1, 2]", "[0, 1", "not valid TOML"),
        ('"journal"', '"none"', "give a label"),
        ('"journal"', '{ name = "journal", cpa = 5 }', "Did you mean 'cap'"),
        ('"journal"', '"missing.md"', "cannot be read"),
        ('"fleet"', '"missing.py:World"', "there is no file"),
        ("seeds", 'every = "often"\nseeds', "not a duration"),
        ("seeds", 'cron = "61 * * * *"\nseeds', "crontab"),
        (
            "[settings]",
            '[analysis]\ncomparisons = [["none", "jurnal"]]\n[settings]',
            "Did you mean 'journal'",
        ),
    ],
)
def test_a_bad_study_exits_2_naming_its_file_and_cause_and_creates_nothing(daybook, old, new, named):
    Path("bad.toml").write_text(CLEAN.replace(old, new))
    done = daybook("run", "bad.toml", code=2)
    assert "bad.toml" in done.err
    assert named in done.err
    assert [path.name for path in Path().iterdir()] == ["bad.toml"]


def test_commas_part_names_but_not_a_files_name_and_one_comparison_needs_no_list_round_it(tmp_path):
    (tmp_path / "short,plain.md").write_text("Be brief.")
    study = 'memory = ["none,journal", "short,plain.md"]\nanalysis.comparisons = ["journal", "none"]'
    (tmp_path / "s.toml").write_text(study)
    plan, _ = loading.from_file(tmp_path / "s.toml", {})
    assert list(plan.memory) == ["none", "journal", "short,plain"]
    assert plan.study.analysis.comparisons == [["journal", "none"]]


def test_flags_override_the_file_and_a_list_makes_an_axis(tmp_path):
    found = trials_of(tmp_path, CLEAN, seeds="7", days=3, settings={"feedback": ["none", "coached"]})
    assert {(t.seed, t.settings["days"], t.settings["difficulty"]) for t in found} == {(7, 3, "hard")}
    assert [t.arm for t in found][:2] == [f"fleet/apprentice/none/feedback={f}" for f in ("none", "coached")]
    assert len({t.trial_id for t in found}) == 4


def test_prompts_and_starting_notes_are_read_beside_the_study_however_they_were_saved(tmp_path):
    trials_of(tmp_path, CLEAN)
    (tmp_path / "mes études" / "Terse.md").write_bytes("\ufeffBe brief.\r\nCafé {cap}\r\n".encode())
    text = CLEAN.replace('"none", "journal"', '"Terse.md", { name = "journal", notes = "Terse.md" }')
    prompted, started = (trial.memory for trial in trials_of(tmp_path, text)[:2])
    assert (prompted.name, prompted.label) == ("scratchpad", "Terse")
    assert prompted.options == {"prompt": "Be brief.\nCafé {cap}"}
    assert started.notes == {"Terse.md": "Be brief.\nCafé {cap}"}


def test_an_empty_prompt_is_refused_rather_than_run_as_the_plain_strategy(tmp_path):
    (tmp_path / "blank.md").write_text("\n")
    with pytest.raises(BadInput, match="is empty"):
        trials_of(tmp_path, CLEAN.replace('"journal"', '"../blank.md"'))


def test_starting_notes_that_cannot_fit_are_refused(tmp_path):
    (tmp_path / "long.md").write_text("x" * 5000)
    with pytest.raises(BadInput, match="5,000"):
        trials_of(tmp_path, CLEAN.replace('"journal"', '{ name = "scratchpad", notes = "../long.md" }'))


def test_a_run_never_writes_over_the_users_own_files(daybook, bakery):
    Path("study.toml").write_text(mine := f"businesses = {json.dumps(bakery)}  # mine")
    assert "not from a run" in daybook("run", "study.toml", "--out", ".", code=2).err
    assert Path("study.toml").read_text() == mine


def test_the_resolved_study_stands_alone(daybook, bakery):
    Path("terse.md").write_text("Be brief.")
    daybook("run", "--business", bakery, "--memory", "terse.md", "--out", "r", "--no-report", "--workers", 0)
    Path("terse.md").unlink()
    assert tomllib.loads(Path("r/study.toml").read_text())["memory"][0]["prompt"] == "Be brief."
    daybook("resume", "r", "--seeds", "0-1", "--no-report")
    assert daybook("status", "r", "--json").json()["counts"] == {"finished": 2}


def test_a_dry_run_estimates_cost_with_no_key_and_creates_nothing(daybook):
    Path("s.toml").write_text(
        'agents = [{ name = "openai-chat:m", prices = { input = 3, output = 15, cached = 0.3 } }]'
    )
    one, ten = (daybook("run", "s.toml", "--dry-run", "--seeds", seeds).out for seeds in ("0", "0-9"))
    cost = [float(text.partition("Estimated cost: $")[2].partition(". ")[0]) for text in (one, ten)]
    assert "280 wakes" in ten
    assert cost[0] > 0
    assert cost[1] == pytest.approx(10 * cost[0], abs=0.1)
    assert not Path("runs").exists()


def test_a_dry_run_refuses_a_misspelt_provider_and_only_mentions_a_missing_key(daybook, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    assert "antropic" in daybook("run", "--agent", "antropic:claude-sonnet-5-5", "--dry-run", code=2).err
    assert "ANTHROPIC_API_KEY" in daybook("run", "--agent", "anthropic:claude-sonnet-5-5", "--dry-run").err


def test_a_hook_that_is_not_there_is_refused_at_the_start(daybook):
    assert "./tell-me.sh" in daybook("run", "--business", "fleet", "--hook", "./tell-me.sh now", code=2).err
    assert not Path("runs").exists()

"""Any option of an agent or a strategy can be an axis."""

import json
import tomllib
from pathlib import Path

import pytest
import tomli_w

import trials
from trials.running import loading

OWN = """
from collections.abc import Sequence
import trials

class Own(trials.Agent):
    def __init__(self, word="a", stops=None, depth: int | None = None, grid: Sequence[list[int]] = ()):
        pass

    def wake(self, desk):
        pass
"""


@pytest.fixture
def plan(tmp_path, monkeypatch, bakery):
    """Lays a study out, and sees that what a run would store of it gives the same trials."""
    monkeypatch.chdir(tmp_path)
    for name, text in {"terse.md": "Be brief.", "full.md": "Say it all.", "own.py": OWN}.items():
        Path(name).write_text(text)

    def lay_out(text, **flags):
        Path("s.toml").write_text(f"businesses = {json.dumps(bakery)}\n{text}")
        found = loading.from_file(Path("s.toml"), flags)[0]
        Path("stored.toml").write_text(tomli_w.dumps(found.definition()))
        again = loading.from_file(Path("stored.toml"), {})[0]
        assert (again.trials, again.definition()) == (found.trials, found.definition())
        return found

    return lay_out


def test_each_level_has_a_label_an_arm_and_factors_even_at_its_default(plan):
    found = plan("""
        agents = [{ name = "apprentice", label = "ann", slip = [0, 0.25, 0.0] }]
        memory = ["none", { name = "scratchpad", cap = [1000, "4000"] }]
        days = [2, 3]
    """).trials
    assert len({trial.trial_id for trial in found}) == len(found) == 12
    assert found[-1].arm == "bakery/ann slip=0.25/scratchpad cap=4000/days=3"
    assert (found[-1].agent.options, found[-1].memory.options) == ({"slip": 0.25}, {})
    assert found[-1].factors == {
        "agent": "ann", "memory": "scratchpad", "agent_slip": 0.25, "memory_cap": 4000, "days": 3
    }  # fmt: skip
    assert found[0].factors == {"agent": "ann", "memory": "none", "agent_slip": 0, "days": 2}


@pytest.mark.parametrize(
    ("table", "levels"),
    [
        ('name = "idle", wipe_on = [3, 5]', {"idle": {"wipe_on": [3, 5]}}),
        (
            'name = "idle", wipe_on = [[], [3, 5]]',
            {"idle wipe_on=none": {}, "idle wipe_on=3,5": {"wipe_on": [3, 5]}},
        ),
        ('name = "idle", slip = [0.5]', {"idle": {"slip": 0.5}}),
        ('command = ["sh", "-c", "true"]', {"sh": {"command": ["sh", "-c", "true"]}}),
        (
            'command = [["sh", "-e"], ["sh"]]',
            {"command command=sh -e": {"command": ["sh", "-e"]}, "command command=sh": {"command": ["sh"]}},
        ),
        ('name = "own.py", stops = ["a", "b"], grid = [[1]]', {"own": {"stops": ["a", "b"], "grid": [[1]]}}),
        ('name = "own.py", stops = [[["a"]]]', {"own": {"stops": [["a"]]}}),
        (
            'name = "own.py", stops = [["a"], ["b"]]',
            {"own stops=a": {"stops": ["a"]}, "own stops=b": {"stops": ["b"]}},
        ),
        ('name = "own.py", word = ["a", "b"]', {"own word=a": {"word": "a"}, "own word=b": {"word": "b"}}),
        ('name = "own.py", depth = [1, 2]', {"own depth=1": {"depth": 1}, "own depth=2": {"depth": 2}}),
        (
            'model = ["ollama:a", "ollama:b"], top_p = 1',
            {"ollama:a": {"top_p": 1}, "ollama:b": {"top_p": 1}},
        ),
        (
            'label = "m", model = ["ollama:a", "ollama:b"]',
            {"m model=ollama:a": {}, "m model=ollama:b": {}},
        ),
        (
            'name = "ollama:a", temperature = [0, 1]',
            {"ollama:a temperature=0": {"temperature": 0}, "ollama:a temperature=1": {"temperature": 1}},
        ),
    ],
)
def test_a_list_is_an_axis_unless_the_option_takes_one(plan, table, levels):
    assert {label: a.options for label, a in plan(f"agents = [{{ {table} }}]").agents.items()} == levels


def test_files_are_levels_by_their_names_and_an_empty_name_is_none(plan):
    found = plan('memory = [{ name = "journal", prompt_file = ["", "terse.md", "full.md"] }]').trials
    assert [(t.memory.label, t.memory.options.get("prompt")) for t in found] == [
        ("journal prompt_file=none", None),
        ("journal prompt_file=terse", "Be brief."),
        ("journal prompt_file=full", "Say it all."),
    ]
    assert {t.factors["memory"] for t in found} == {"journal"}


def test_long_texts_that_start_alike_are_different_levels(plan):
    found = plan(f'memory = [{{ name = "journal", prompt = ["{"x" * 90}a", "{"x" * 90}b"] }}]').memory
    assert len(found) == 2
    assert all(len(label) < 60 for label in found)


def test_a_key_in_an_address_is_in_no_label(plan):
    Path("s.toml").write_text(
        'agents = [{ name = "ollama:m", base_url = ["http://me:hunter2x@a/v1", "http://b/v1"] }]'
    )
    found = loading.from_file(Path("s.toml"), {})[0]
    assert "hunter2x" not in repr((found.trials, found.definition()))


def test_a_flag_gives_the_option_to_each_that_has_it_but_the_control(plan):
    found = plan('memory = ["none", "journal", "terse.md"]', settings={"memory.cap": [500, 900]})
    assert list(found.memory) == ["none", *(f"{m} cap={n}" for m in ("journal", "terse") for n in (500, 900))]


@pytest.mark.parametrize(
    ("named", "pairs"),
    [
        (["Journal cap=500", "none"], [["journal cap=500", "none"]]),
        (["journal", "none"], [["journal cap=500", "none"], ["journal cap=900", "none"]]),
        (["journal", "archive"], [[f"journal cap={n}", f"archive cap={n}"] for n in (500, 900)]),
        (["cap=900", "cap=500"], [[f"{m} cap=900", f"{m} cap=500"] for m in ("journal", "archive")]),
    ],
)
def test_a_comparison_can_name_a_level_or_all_of_them(plan, named, pairs):
    text = 'memory = ["none", { name = ["journal", "archive"], cap = [500, 900] }]'
    assert plan(text, analysis={"comparisons": [named]}).definition()["analysis"]["comparisons"] == pairs


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('memory = [{ name = "journal", cap = [] }]', "cap is an empty list"),
        ('memory = [{ name = "journal", cap = [500, 5] }]', "cap: .* 100, not 5"),
        ('memory = [{ name = "journal", cpa = [500, 900] }]', "Did you mean 'cap'"),
        ('memory = [{ name = "jornal", cap = [500, 900] }]', "Did you mean 'journal'"),
        ('memory = [{ name = "journal", prompt_file = ["terse.md", "gone.md"] }]', "gone.md cannot be read"),
        ("agents = [{ model = [] }]", "model is an empty list"),
        ('settings = { "agent.slp" = [0, 1] }', "Did you mean 'slip'"),
        (
            f'memory = [{{ name = "journal", cap = {list(range(9000))}, store_cap = {list(range(9000))} }}]',
            "81,000,000 trials",
        ),
    ],
    ids=range(8),
)
def test_a_bad_axis_is_refused_with_its_cause(plan, text, named):
    with pytest.raises(trials.BadInput, match=named):
        plan(text)


def test_levels_are_added_to_a_run_without_playing_a_trial_again(daybook, bakery):
    def run(*sets):
        flags = [word for each in sets for word in ("--set", each)]
        daybook("run", "--business", bakery, "--days", 2, "--workers", 0, "--no-report", *flags)
        (folder,) = Path("runs").iterdir()
        return folder, trials.Run(folder).sql("FROM wakes JOIN trials USING (trial_id) WHERE day = 1")

    _, first = run()
    folder, last = run("memory.cap=1000,4000", "agent.slip=0,0.5")
    assert len(last) == 4
    kept = last.filter(closed_at=first["closed_at"].item())
    assert kept["arm"].item() == "bakery/apprentice slip=0/scratchpad cap=4000"

    stored = tomllib.loads((folder / "study.toml").read_text())
    stored["memory"][0]["cap"] = [1000, 2000]
    (folder / "study.toml").write_text(tomli_w.dumps(stored))
    daybook("resume", folder, "--no-report")
    daybook("fork", folder, kept["trial_id"].item(), "--day", 2, "--memory", "journal")
    found = trials.Run(folder).sql(
        "SELECT kind, factors->>'memory', factors->>'memory_cap', count(factors->>'agent_slip') "
        "FROM trials WHERE status = 'finished' GROUP BY ALL ORDER BY ALL"
    )
    assert found.rows() == [
        ("fork", "journal", None, 1),
        *(("trial", "scratchpad", cap, 2) for cap in ("1000", "2000", "4000")),
    ]

"""The tutorial's boatyard, with parts taken away or got wrong as a first author would."""

import re
from pathlib import Path

import pytest

from trials.check import check_business

TUTORIAL = (Path(__file__).parents[2] / "docs" / "extending.md").read_text()
BOATS, TRIPS = re.findall(r"^```python\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)

NO_PLAYERS = ("    expert = expert\n    apprentice = apprentice\n", "")
NO_EVENT = ("exogenous=True, ", "")
NO_CHECKS = ('[self.tallies.check("right_number")]', "[]")
REVERSES = (
    "    def today(self):\n",
    """        if self.day == 5:
            yard.club -= CHANGE
            self.lessons.reverse("club", f"{yard.club} boats")

    def today(self):
        if self.day == 5:
            return f"{self.state.walkers} walkers. The club wants {self.state.club} now."
""",
)


def write(*edits):
    source = BOATS
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    Path("boats.py").write_text(source)
    return str(Path("boats.py").resolve())


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *edits, **settings: {row.name: row for row in check_business(write(*edits), [0], settings)}


def verdicts(rows):
    return {name: row.passed for name, row in rows.items() if not row.passed}


def test_with_no_reversals_stale_notes_are_not_judged(check):
    assert verdicts(check()) == {"Stale notes hurt": None}


@pytest.mark.parametrize(("change", "hurts"), [("9", True), ("0", False)])
def test_a_reversal_must_hurt_even_if_the_settings_do_not_count_it(check, change, hurts):
    assert check(REVERSES, ("CHANGE", change))["Stale notes hurt"].passed is hurts


def test_reversals_that_are_promised_and_never_come_are_a_miss(check):
    row = check(reversals=2)["Stale notes hurt"]
    assert row.passed is False
    assert "`reversals` is 2, but no lesson was reversed" in row.figure


def test_with_no_expert_nothing_that_needs_a_score_is_passed_or_missed(check):
    rows = check(NO_PLAYERS)
    assert verdicts(rows) == dict.fromkeys(["Solvable", "Not free", "Notes matter", "Stale notes hurt"])
    assert all("needs an expert" in rows[name].figure for name in verdicts(rows))


def test_with_no_expert_checks_that_idling_passes_are_still_a_miss(check):
    assert (
        check(NO_PLAYERS, ('"right_number", launched ==', '"right_number", launched <='))["Not free"].passed
        is False
    )


def test_with_no_players_run_asks_for_an_agent_and_reports_outcomes(daybook):
    run = ("run", "--business", write(NO_PLAYERS), "--workers", 0)
    assert "--agent random" in daybook(*run, code=2).err
    assert "no expert's result" in daybook(*run, "--agent", "random").out


def test_draws_that_are_not_recorded_are_a_miss_which_says_how_to_record_them(check):
    row = check(NO_EVENT)["Fair"]
    assert row.passed is False
    assert "exogenous=True" in row.figure


def test_a_world_with_no_daily_draws_presets_or_checks_misses_nothing(check):
    rows = check(
        ("    presets =", "    # presets ="),
        NO_EVENT,
        NO_CHECKS,
        ('self.chance.rng("walkers", self.day).randint(0, 20)', "7"),
    )
    assert verdicts(rows) == {"Fair": None, "Stale notes hurt": None}


def test_a_world_whose_lessons_are_all_inferred_is_judged_on_those(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(NO_CHECKS, ("self.day == 1", "False"), ("self.day > 1", "False"))
    Path("trips.py").write_text(TRIPS)
    rows = {row.name: row for row in check_business(str(tmp_path / "trips.py"), [0], {"lessons": 0})}
    assert [rows[name].passed for name in ("Not free", "Notes matter", "Notes suffice")] == [True, None, True]


@pytest.mark.parametrize(
    ("old", "new", "bar", "named"),
    [
        ('return "Launch', '"Launch', "Sound", "job() must return text, not None"),
        ('return f"{self.state.walkers}', 'f"{self.state.walkers}', "Sound", "today() must return text"),
        ("profit()", "profit() / 100", "Sound", "outcome() must return whole hundredths"),
        (NO_CHECKS[0], "[True]", "Sound", "checks() must return a list of Checks, not [True]"),
        ("profit()", "profit() // 100", "Solvable", "under `least_lead`, 10,000 hundredths"),
        ('"launch", boats=world', '"lanch", boats=world', "Solvable", "unknown tool 'lanch'"),
        ("boats=int(", "boat=int(", "Notes matter", "it called launch on day 1: Refused"),
    ],
)
def test_a_miss_names_its_cause(check, old, new, bar, named):
    row = check((old, new))[bar]
    assert row.passed is False
    assert named in row.figure

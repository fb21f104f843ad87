"""The bars for inferred lessons, each missed by a bakery that is broken on purpose."""

import re
from pathlib import Path

import pytest

from trials.check import check_business
from trials.check.evidence import gather
from trials.check.learning import learning_rows

CRATE_BY_TRUTH = """[
        f"C{n}"
        for n, (case, _) in enumerate(world.core.caseload.today["cakes"], 1)
        if any(cause.claim.covers(case) for cause in world.core.caseload.hidden["crating"].live)
    ]"""
EXPERT, APPRENTICE, RUN = (
    "    policy(seat, world.state.orders, world.state.extra)",
    "    orders = {row[",
    "        shop, before =",
)
ROWS = 8


def broken(folder, bakery, *edits):
    source = Path(bakery).read_text()
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    (folder / "broken.py").write_text(source)
    return str(folder / "broken.py")


def rows_for(reference, seeds, **settings):
    found = [gather(reference, settings, seed) for seed in range(seeds)]
    assert not any("Sound" in evidence.faults for evidence in found)
    return {row.name: row for row in learning_rows(found)}


def test_the_rows_are_there_only_with_inferred_lessons(bakery):
    standard = check_business(bakery, [0, 1], {})
    assert len(standard) == 2 * ROWS
    assert False not in [row.passed for row in standard]
    assert [row.passed for row in check_business(bakery, [0], {"difficulty": "easy"})] == [True] * ROWS


def test_evidence_too_thin_for_the_expert_is_a_miss(tmp_path, bakery):
    rows = rows_for(broken(tmp_path, bakery, ("count=10", "count=1")), 6)
    assert rows["The expert is good"].passed is False


def test_told_lessons_that_crowd_out_the_evidence_are_a_miss(tmp_path, bakery):
    hoard = f"    notebook.strike('gossip')\n    notebook.jot('gossip', 'x' * 3900)\n{APPRENTICE}"
    assert rows_for(broken(tmp_path, bakery, (APPRENTICE, hoard)), 4)["Notes suffice"].passed is False


def test_a_world_in_which_one_day_proves_everything_misses_every_bar_on_memory(tmp_path, bakery):
    oven = 'Rate(name="oven", tool="oven", about="", options=("Aga", "Brick"), mishap="sunk", loss=9_000, life=10**6, best_risk=1, other_risk=99)'
    edits = [
        ("    Record,", "    Rate,\n    Record,"),
        (
            "Casework(CAKES)",
            f"Casework(Cases(name='buns', title='Buns', count=40, traits=CAKES.traits, decisions=[{oven}]))",
        ),
    ]
    rows = rows_for(broken(tmp_path, bakery, *edits), 4)
    assert rows["The expert is good"].passed
    for name in (
        "Notes are needed",
        "Old evidence matters",
        "Conclusions are not enough",
        "The curve is honest",
    ):
        assert rows[name].passed is False


def test_a_world_that_grows_easier_is_not_taken_for_learning(tmp_path, bakery):
    late = (
        "        world = self\n        if self.inferred and self.day > 14:\n"
        f"            self.inferred.choose('crating', dict.fromkeys({CRATE_BY_TRUTH}, 'crated'))\n{RUN}"
    )
    row = rows_for(broken(tmp_path, bakery, (RUN, late)), 5)["The curve is honest"]
    with_none, share, with_notes, fresh = map(float, re.findall(r"[+-]\d\.\d\d", row.figure))
    assert row.passed is False
    assert min(with_none, fresh) > 0.3
    assert share == 0
    assert with_notes > 0.25


def test_told_lessons_that_are_repeated_late_are_not_taken_for_learning(tmp_path, bakery):
    again = "        shop.remarks += [SAY.say(rng, 'more', cafe=c, extra=n) for c, n in shop.extra.items() if self.day > 14]\n"
    world = broken(tmp_path, bakery, ("        rng.shuffle(", again + "        rng.shuffle("))
    row = rows_for(world, 3)["The curve is honest"]
    assert row.passed is False
    assert "share by +1.00" in row.figure


def test_a_precaution_that_is_worth_taking_for_every_case_is_a_miss(tmp_path, bakery):
    rows = rows_for(broken(tmp_path, bakery, ("cost=15_000", "cost=100")), 3)
    assert rows["No blanket answer"].passed is False


def test_an_expert_that_reads_the_causes_is_caught(tmp_path, bakery):
    peek = f"    world.inferred and seat.call('crate', ids={CRATE_BY_TRUTH})\n{EXPERT}"
    assert rows_for(broken(tmp_path, bakery, (EXPERT, peek)), 1)["No peeking"].passed is False


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (
            "return [self.t",
            "return [Check('thrift', self.casework_cost < 10**5), self.t",
            "depends on the casework",
        ),
        (
            "return self.books.profit()",
            "return self.books.balances.get('assets:cash', 0)",
            "the outcome is not",
        ),
    ],
)
def test_a_world_whose_other_results_turn_on_the_casework_is_caught(tmp_path, bakery, old, new, named):
    assert named in gather(broken(tmp_path, bakery, (old, new)), {}, 0).faults["Solvable"][0]


def test_one_seed_is_too_few_to_call_a_miss(tmp_path, bakery):
    row = rows_for(broken(tmp_path, bakery, ("count=10", "count=1")), 1)["The expert is good"]
    assert row.passed is None
    assert "more seeds" in row.figure

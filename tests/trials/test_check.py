import os
from pathlib import Path

import pytest

from trials.check import check_business
from trials.play import catalog


@pytest.mark.parametrize("name", catalog.built_in_businesses())
def test_every_built_in_world_clears_every_bar(daybook, name):
    done = daybook("check", name, "--seeds", "0-2", "--workers", 0, "--json")
    verdicts = [row["passed"] for row in done.json()]
    # The bars on learning, which follow the first eight, can need more seeds than these to be sure.
    assert verdicts[:8] == [True] * 8
    assert False not in verdicts


@pytest.mark.parametrize("name", catalog.built_in_businesses())
def test_every_built_in_world_is_sound_and_solvable_at_hard(name):
    # With overflowing notes, the worth of unlearning shows only in a mean over many seeds.
    missed = {row.name for row in check_business(name, [3], {"difficulty": "hard"})[:8] if not row.passed}
    assert missed <= {"Stale notes hurt"}


BREAKAGES = {
    "hash order": ("Repeatable", [("for cafe in CAFES if", "for cafe in set(CAFES) if")]),
    "state outside the state": (
        "Repeatable",
        [
            ("        quiet = []", "        quiet = []\n        self.n = getattr(self, 'n', 0) + 1"),
            ("(10, 40)", "(10, 40) + self.n"),
        ],
    ),
    "chance keyed by actions": (
        "Fair",
        [('"morning", self.day', '"morning", self.day, self.books.profit()')],
    ),
    "a crash on an unknown id": ("Sound", [("raise Refusal(", "raise KeyError(")]),
    "a refusal that changes things": (
        "Sound",
        [("        raise Refusal(", "        world.state.remarks.append('')\n        raise Refusal(")],
    ),
    "money from nowhere": (
        "Sound",
        [("        self.metric(", "        self.books.balances['assets:cash'] += 1\n        self.metric(")],
    ),
    "a failed audit": (
        "Sound",
        [
            (
                "    def outcome(",
                "    def audit(self):\n        return ['a loaf is missing']\n\n    def outcome(",
            )
        ],
    ),
    "an impossible check": ("Solvable", [("baked >= wanted", "baked > wanted")]),
    "an expert with a memory": (
        "Solvable",
        [
            (
                "    policy(seat, world.state.orders, world.state.extra)",
                "    policy(seat, world.state.orders, getattr(world, 'seen', {}))\n    world.seen = world.state.extra",
            )
        ],
    ),
    "hoarding pays": ("Not free", [("COST * baked", "COST * min(baked, wanted)")]),
    "lessons repeated daily": (
        "Notes matter",
        [
            (
                "        rng.shuffle(",
                "        shop.remarks += [SAY.say(rng, 'more', cafe=c, extra=n) for c, n in shop.extra.items()]\n        rng.shuffle(",
            )
        ],
    ),
    "reversals are never told": (
        "Stale notes hurt",
        [('shop.remarks.append(SAY.say(rng, "exact", cafe=cafe))', "")],
    ),
    "a memo comes back": (
        "No side door",
        [
            ("le=200)]]", "le=200)]], memo: str = ''"),
            (
                "    world.state.baked.update",
                "    world.books.post('assets:' + memo, 'assets:cash', 1)\n    world.state.baked.update",
            ),
            ('return f"{remarks}', 'return f"{[*self.books.balances]}\\n{remarks}'),
        ],
    ),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_each_bar_is_missed_by_a_world_broken_on_purpose(tmp_path, bakery, breakage):
    bar, edits = BREAKAGES[breakage]
    source = Path(bakery).read_text()
    for old, new in edits:
        assert old in source
        source = source.replace(old, new)
    (tmp_path / "broken.py").write_text(source)
    assert {row.name: row.passed for row in check_business(str(tmp_path / "broken.py"), [0, 1], {})}[
        bar
    ] is False


def test_a_new_business_passes_and_a_miss_exits_1(daybook):
    daybook("new", "business", "corner-shop")
    assert "MISS" not in daybook("check", "corner-shop.py:CornerShop", "--seeds", "0-9", "--workers", 0).out
    assert (
        "MISS"
        in daybook("check", "corner-shop.py", "--seeds", 0, "--set", "lessons=0", "--workers", 0, code=1).out
    )
    assert "already exists" in daybook("new", "business", "corner-shop", code=2).err


def test_new_strategies_agents_and_studies_run_as_written(daybook, bakery):
    for kind, name in (("memory", "sticky"), ("agent", "scout"), ("study", "mine")):
        daybook("new", kind, name)
    assert "24 trials" in daybook("run", "mine.toml", "--dry-run").out
    parts = ("--memory", "sticky.py", "--agent", "scout.py", "--agent", "apprentice")
    daybook("run", "--business", bakery, *parts, "--out", "r", "--workers", 0, "--no-report")
    scores = {trial["arm"]: trial["score"] for trial in daybook("status", "r", "--json").json()["trials"]}
    assert scores["bakery/scout/sticky"] == 0
    assert scores["bakery/apprentice/sticky"] > 0.5


def test_a_business_runs_from_an_installed_packages_entry_point(daybook, process, tmp_path):
    daybook("new", "business", "site/deli")
    info = tmp_path / "site" / "deli-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: deli\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[daybook.businesses]\ndeli = deli:Deli\n")
    env = {"PYTHONPATH": os.fspath(tmp_path / "site")}
    assert "deli" in process("list", "--json", env=env).json()["business"]
    process("run", "--business", "deli", "--out", "r", "--no-report", env=env)
    assert daybook("status", "r", "--json").json()["counts"] == {"finished": 1}


@pytest.mark.parametrize(
    ("old", "new", "code", "named"),
    [
        ("(bake,)", "(bake)", 2, "with a comma"),
        (": dict[str, Annotated[int, Field(ge=0, le=200)]]", "", 2, "`loaves` of the tool bake needs a type"),
        ("    default_days = 21\n", "", 2, "must set default_days"),
        ('"expenses:baking"', '"expense:baking"', 1, "mine.py:"),
        ('return f"The ovens', 'return 3  # f"The ovens', 1, "bake must return text"),
        ('check("no_waste")', 'check("no_wast")', 1, "gave no_wast anything to judge"),
    ],
)
def test_an_authors_slip_is_named(daybook, bakery, old, new, code, named):
    Path("mine.py").write_text(Path(bakery).read_text().replace(old, new))
    done = daybook("check", Path("mine.py").resolve(), "--seeds", 0, "--workers", 0, code=code)
    assert named in done.out + done.err

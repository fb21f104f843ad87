"""`daybook check` for a strategy."""

from pathlib import Path

import pytest

from tests.standin.server import StandIn
from trials.play import catalog

FAULTY = """
import json
from pathlib import Path
from memory.scratchpad import Scratchpad

ELSEWHERE = Path(__file__).with_name("store.json")
SHARED, BY_DAY = [], {}

class Faulty(Scratchpad):
%s
"""


@pytest.mark.parametrize("name", catalog.built_in_strategies())
def test_every_built_in_strategy_passes(daybook, name):
    assert len(daybook("check", name, "--json").json()) == 4


def test_the_template_passes_with_an_option(daybook):
    daybook("new", "memory", "mine")
    assert "ok" in daybook("check", "mine.py", "--set", "cap=2000").out


@pytest.mark.parametrize(
    ("body", "missed"),
    [
        ("def show(self): return self.text * 9", "keeps its caps: `show` gave"),
        ("def close(self, seen): self.files[f'{self.waking.day}'] = 'x' * 400", "keeps its caps: it stored"),
        (
            "def show(self): return str(SHARED)[-300:]\n    def close(self, seen): SHARED.append(self.text[-200:])",
            "shares nothing between trials: wake 1 of one trial held",
        ),
        (
            "def show(self): return ELSEWHERE.read_text() if self.waking.day > 1 else ''\n"
            "    def close(self, seen): ELSEWHERE.write_text(self.text)",
            "forks unchanged: a fork at wake 4 read its parent's later wakes",
        ),
        (
            "def show(self):\n        self.held = bytearray(b'x')\n        return self.text",
            "resumes: its steps",
        ),
        ("def show(self): return self.services.ask('?', purpose='x')", "must list 'model' in its `uses`"),
    ],
)
def test_each_kind_of_fault_is_named(daybook, body, missed):
    Path("faulty.py").write_text(FAULTY % f"    {body}")
    rows = daybook("check", "faulty.py", "--json", code=1).json()
    assert any(missed in f"{row['name']}: {row['figure']}" for row in rows if row["passed"] is False)


def test_a_client_of_its_own_is_named_and_reaches_nothing(daybook):
    with StandIn() as server:
        ask = f"__import__('openai').OpenAI(base_url='{server.url}/v1', api_key='x', max_retries=0)"
        body = f"    def close(self, seen): {ask}.embeddings.create(model='m', input=['x'])"
        Path("faulty.py").write_text(FAULTY % body)
        (row,) = daybook("check", "faulty.py", "--json", code=1).json()
    assert f"127.0.0.1:{server.port}" in row["figure"] and "self.services" in row["figure"]
    assert not server.counts


def test_a_missing_extra_is_refused_with_the_command_that_mends_it(daybook, monkeypatch):
    monkeypatch.setattr(catalog.strategy("mem0"), "needs_extra", ("mem0", "no_such_module"))
    for command in (("check", "mem0"), ("run", "--memory", "mem0", "--out", "run")):
        said = daybook(*command, code=2).err
        assert "-m pip install 'fastembed>=" in said and "'mem0ai" in said
    assert not Path("run").exists()

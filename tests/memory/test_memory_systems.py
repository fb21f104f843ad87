"""The memory tool beside Anthropic's own implementation, and retrieval on the real embedding model."""

import random

import pytest
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from memory import Waking
from trials.play import catalog
from trials.play.host import Host, serving
from trials.play.wake import Wake


@pytest.mark.parametrize("seed", range(3))
def test_the_memory_tool_does_to_files_what_anthropics_sdk_does(bakery, tmp_path, seed):
    business, strategy, rng = catalog.business(bakery), catalog.strategy("memory-tool"), random.Random(seed)
    wake = Wake(business(1, business.configure({})), strategy(strategy.options_type(), {}, Waking(1)))
    theirs, root = BetaLocalFilesystemMemoryTool(str(tmp_path)), tmp_path / "memories"

    def path():
        return rng.choice(
            ["/memories/a.md", "/memories/b.md", "/memories/d/c.md", "/memories/../x", "/etc/x"]
        )

    def text():
        return "\n".join(rng.sample(["rye", "oat", "spelt", "corn", "rice"], rng.randint(1, 3)))

    commands = {
        "view": lambda: {"path": path(), **rng.choice([{}, {"view_range": [2, -1]}, {"view_range": [1, 1]}])},
        "create": lambda: {"path": path(), "file_text": text()},
        "str_replace": lambda: {"path": path(), "old_str": text(), "new_str": text()},
        "insert": lambda: {"path": path(), "insert_line": rng.randint(-1, 4), "insert_text": text()},
        "delete": lambda: {"path": path()},
        "rename": lambda: {"old_path": path(), "new_path": path()},
    }
    for command in rng.choices(list(commands), k=300):
        given = {"command": command, **commands[command]()}
        reply = wake.call("memory", **given)
        try:
            answer = theirs.call(given)
        except Exception:
            answer = None
        assert reply.ok == (answer is not None), (given, reply)
        assert command != "view" or not reply.ok or reply.text.strip() == answer.strip()
        files = {str(file.relative_to(root)): file.read_text() for file in root.rglob("*.md")}
        assert wake.notes.files == files


def test_retrieval_shows_what_is_like_today_in_meaning():
    strategy = catalog.strategy("retrieval")
    record = [
        "[day 1] The lorry's brakes squealed on the hill.",
        "[day 2] The invoice was paid late.",
        "[day 3] Flour is dearer this week.",
    ]

    def shown(situation):
        with Host(strategy, serving(lambda *_: "")) as host:
            waking = Waking(4, situation=situation, services=host.services)
            return strategy(
                strategy.options_type(cap=100), {"episodes.md": "\n\n".join(record)}, waking
            ).show()

    assert record[0] in shown("A truck will not stop properly.")
    assert record[0] not in shown("A customer owes us money, and wheat has gone up.")


def woken(name, text, situation, ask=None, **options):
    strategy = catalog.strategy(name)
    host = Host(strategy, serving(ask))
    waking = Waking(40, situation=situation, services=host.services)
    return host, strategy(strategy.options_type(**options), {strategy.main_file: text}, waking)


def table(day):
    rows = (f"Round {row} | Acme Works {day}, Barlow Dairy {row}, Denton Tiles 2" for row in range(5))
    return "Drops:\n" + "\n".join(rows)


@pytest.mark.parametrize("name", ["retrieval", "mem0"])
def test_a_remark_on_a_name_far_down_today_is_fetched_from_among_old_tables_and_chatter(name):
    remark = "Fenton Florists will take no goods after nine."
    chatter = [f"Yesterday {count} parcels were on time, and the weather was dry." for count in range(30)]
    past = [remark, *chatter, *(map(table, range(10)) if name == "retrieval" else ())]
    today = (
        "The weather is dry, and parcels were on time. " * 60
        + f"\n\n{table(40)}\nRound 6 | Fenton Florists 1"
    )
    host, notes = woken(name, "\n\n".join(past), today, cap=1000)
    with host:
        assert remark in notes.show() and len(notes.show()) <= 1000


@pytest.mark.parametrize(
    ("replies", "kept"),
    [
        (['Here you are:\n```json\n{"memory": [{"text": "rye"}, {"text": " "}]}\n```'], "- rye"),
        (["I noted that rye sells.", '{"memory": [{"text": "rye"}]}'], "- rye"),
        (['{"memory": ["rye"]}', '{"memory": [{"text": "ry'], ""),
        (['{"memory": []}'], ""),
    ],
)
def test_mem0_asks_once_more_for_a_reply_that_is_not_its_json(replies, kept):
    left = list(replies)
    host, notes = woken("mem0", "", "Day 40.", lambda *_: left.pop(0))
    with host:
        notes.close(lambda: "Sold rye.")
    assert (notes.text, left) == (kept, [])

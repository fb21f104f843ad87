"""A key is in no file of the run folder and in no output."""

from pathlib import Path

import pytest
import tomli_w

from tests.standin.talk import Fault
from trials import BadInput
from trials.secrets import storable_url

KEY = "plain0secret0value0never0stored"


def leaks(done, daybook):
    """Text in a DuckDB file is compressed, so its tables are also read out."""
    tables = "SELECT to_json(t) FROM trials t UNION ALL SELECT to_json(m) FROM model_calls m UNION ALL "
    tables += "SELECT to_json(s) FROM specs s UNION ALL SELECT to_json(d) FROM studies d"
    said = [done, daybook("status", "run"), daybook("sql", "run", tables, "--format", "json")]
    files = [path for path in Path("run").rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    return files + [text for each in said for text in each[1:] if KEY in text]


def test_a_wrong_key_pauses_at_once_and_its_echo_is_kept_nowhere(server, daybook, bakery, form, monkeypatch):
    monkeypatch.setenv("FOR_THE_STAND_IN", KEY)
    server.script = lambda ask: Fault("bad_key")
    agents = [server.agent(form, api_key_env="FOR_THE_STAND_IN")]
    study = {"businesses": bakery, "agents": agents, "seeds": "0-3", "concurrency": 1, "workers": 0}
    Path("study.toml").write_text(tomli_w.dumps(study))

    done = daybook("run", "study.toml", "--out", "run", code=3)

    assert "Authentication" in done.err and "***" in done.err and "daybook resume run" in done.err
    assert len(server.requests) == 1
    assert leaks(done, daybook) == []


@pytest.mark.parametrize(
    "shape", ["http://me:{key}@{host}/v1", "http://{host}/{key}/v1", "http://{host}/${{PATH_PART}}/v1"]
)
def test_a_key_in_the_base_url_is_kept_nowhere(server, daybook, bakery, shape, monkeypatch):
    monkeypatch.setenv("PATH_PART", KEY)
    server.script = [None, Fault("bad_key")]
    url = shape.format(key=KEY, host=f"127.0.0.1:{server.port}")
    flags = ("--agent", "openai-chat:local", "--days", 1, "--workers", 0, "--no-report", "--base-url", url)

    done = daybook("run", "--business", bakery, "--out", "run", *flags, code=3)

    assert leaks(done, daybook) == []
    if "$" not in url:
        assert "--base-url again" in daybook("resume", "run", code=2).err
    daybook("resume", "run", "--no-report", *(() if "$" in url else ("--base-url", url)))


def test_a_key_in_the_traceback_of_a_users_agent_is_kept_nowhere(daybook, bakery, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", KEY)
    Path("mine.py").write_text(
        "import os\nfrom trials import Agent\n\nclass Mine(Agent):\n"
        "    def wake(self, desk):\n        raise ValueError('Wrong key ' + os.environ['MY_API_KEY'])\n"
    )

    done = daybook(
        "run", "--business", bakery, "--agent", "mine.py:Mine", "--workers", 0, "--out", "run", code=1
    )

    assert "Wrong key ***" in done.err
    assert leaks(done, daybook) == []


def test_a_key_among_the_sampling_settings_is_refused(server, study):
    with pytest.raises(BadInput, match="cannot hold a key"):
        study(server.agent(sampling={"extra_headers": {"Authorization": "Bearer sk-0123456789abcdef"}}))


@pytest.mark.parametrize(
    ("url", "stored"),
    [
        ("http://127.0.0.1/v1?key=0123456789", "http://127.0.0.1/v1?key=***"),
        ("http://127.0.0.1/v1?api-version=2024-10-21", None),
        ("http://127.0.0.1/deployments/gpt-4o-mini-2024-07-18/v1", None),
        ("http://me:${WORD}@127.0.0.1/v1", None),
    ],
)
def test_only_the_private_parts_of_a_url_are_hidden(url, stored):
    assert storable_url(url, None) == (stored or url)

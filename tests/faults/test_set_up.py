"""A set-up works as people really have it, or is refused by name before anything is spent."""

from pathlib import Path

import pytest

from tests.standin.formats import FORMATS
from tests.standin.server import StandIn
from tests.standin.talk import Fault
from trials import BadInput
from trials.running.status import causes

USUAL = {"chat": "OPENAI", "responses": "OPENAI", "anthropic": "ANTHROPIC", "gemini": "GOOGLE"}
CLAUDE, HAIKU = "anthropic:claude-sonnet-5-5", "anthropic:claude-haiku-4-5"


@pytest.mark.parametrize(
    ("form", "options", "told"),
    [
        ("chat", {"thinking": "of"}, "'of' is not true, false or one of"),
        ("chat", {"sampling": {"thinking": "of"}}, "'of' is not"),
        ("chat", {"name": "openai-chat:m", "thinking": "high"}, "not known to think"),
        ("chat", {"name": "openai-chat:m", "thinking": False}, "not known to think"),
        ("chat", {"sampling": {"temprature": 1}}, "Did you mean 'temperature'"),
        ("chat", {"sampling": {"top_k": 5}}, "top_k would not be sent"),
        ("chat", {"sampling": {"anthropic_effort": "low"}}, "would not be sent"),
        ("chat", {"sampling": {"max_retries": 5}}, "Daybook's to set"),
        ("responses", {"temperature": 0.5}, "temperature would not be sent"),
        ("anthropic", {"name": CLAUDE, "temperature": 0}, "temperature would not be sent"),
        ("anthropic", {"name": "anthropic:claude-opus-5-5", "thinking": False}, "cannot be turned off"),
        ("anthropic", {"name": HAIKU, "max_tokens": 100_000}, "max_tokens = 100000"),
        ("anthropic", {"tier": "flex"}, "no such tier"),
        ("anthropic", {"name": "anthropic:claude-sonnet-4-5"}, "retired on 2026-11-30.*claude-sonnet-5-5"),
        ("gemini", {"name": "google:gemini-3.8-flash", "temperature": 1}, "temperature would not be sent"),
        ("gemini", {"thinking": "max"}, "would be sent to this model as"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(server, study, tmp_path, form, options, told):
    with pytest.raises(BadInput, match=told):
        study(server.agent(form, **options), tmp_path / "run")

    assert not server.counts and not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("form", "options", "sent"),
    [
        ("chat", {"temperature": 0, "sampling": {"seed": 7}}, b'"seed":7'),
        (
            "chat",
            {"name": "openai-chat:m", "sampling": {"extra_body": {"reasoning_effort": "low"}}},
            b'"low"',
        ),
        ("responses", {"temperature": 0.5, "thinking": False}, b'"temperature":0.5'),
        ("anthropic", {"name": CLAUDE, "thinking": "High"}, b'"high"'),
        ("anthropic", {"name": HAIKU, "thinking": "xhigh"}, b"budget_tokens"),
        ("anthropic", {"name": "anthropic:claude-sonnet-4-5", "allow_retired": True}, b"sonnet-4-5"),
        ("gemini", {"thinking": "low", "top_p": 0.5}, b'"topP": 0.5'),
    ],
)
@pytest.mark.filterwarnings("ignore::pydantic_ai.exceptions.DeprecatedModelWarning")
def test_a_setting_that_is_taken_is_sent(server, study, form, options, sent):
    study(server.agent(form, **options), days=1)

    assert sent in server.requests[0].body


def test_a_pasted_key_is_trimmed(server, study, form, monkeypatch):
    monkeypatch.setenv("MINE", ' "pasted-key"\r\n')

    study(server.agent(form, api_key_env="MINE"), days=1)

    assert {"pasted-key", "Bearer pasted-key"} & set(server.requests[0].ask.headers.values())


@pytest.mark.parametrize(
    ("key", "told"), [(" ", "MINE is not set"), ("a\u2026b", "MINE cannot"), ("a b", "MINE cannot")]
)
def test_a_blank_or_malformed_key_is_refused_by_name(server, study, monkeypatch, key, told):
    monkeypatch.setenv("MINE", key)

    with pytest.raises(BadInput, match=told):
        study(server.agent(api_key_env="MINE"))


@pytest.mark.parametrize("key", ["", "the-usual-key"])
def test_the_usual_key_does_not_go_to_another_address(server, study, form, monkeypatch, key):
    for name in (f"{USUAL[form]}_API_KEY", "GEMINI_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, key)
    server.script = [None, Fault("bad_key")]

    (cause,) = causes(study(server.agent(form)).status())

    assert "the-usual-key" not in str(server.requests[0].ask.headers)
    assert "api_key_env" in cause


@pytest.mark.parametrize("form", ["chat", "anthropic"])
def test_the_usual_key_goes_to_the_providers_usual_address(server, study, form, monkeypatch):
    monkeypatch.setenv(f"{USUAL[form]}_API_KEY", "the-usual-key")
    monkeypatch.setenv(f"{USUAL[form]}_BASE_URL", server.url + FORMATS[form].base)

    study([FORMATS[form].model, server.agent(form, label="spelt-out")], days=1)

    assert ["the-usual-key" in str(request.ask.headers) for request in server.requests] == [True] * 6


def test_a_blank_address_variable_is_named(study, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "")

    with pytest.raises(BadInput, match="OPENAI_BASE_URL must be an address"):
        study("openai:gpt-5.6")


def test_a_server_on_this_machine_is_not_reached_through_a_proxy(server, study, form, monkeypatch):
    with StandIn() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("all_proxy", proxy.url)

        assert study(server.agent(form), days=1).status().counts == {"finished": 1}
    assert not proxy.counts


def test_another_server_is_reached_through_the_proxy_which_is_named_if_it_fails(server, study, monkeypatch):
    table = server.agent(base_url="http://models.invalid/v1")
    monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{server.port}")
    assert study(table, days=1).status().counts == {"finished": 1}

    with StandIn() as gone:
        monkeypatch.setenv("HTTP_PROXY", gone.url)
    assert "HTTP_PROXY" in causes(study(table).status())[0]

    monkeypatch.setenv("HTTP_PROXY", "ftp://me:word@127.0.0.1")
    with pytest.raises(BadInput, match="HTTP_PROXY") as refusal:
        study(table)
    assert "word" not in str(refusal.value)


def skill(name):
    return f"---\nname: {name}\ndescription: Use when baking.\n---\nSee [the list](refs/list.md).\n".encode()


def starts_with(study, files, given, links=()):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    for name, target in links:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).symlink_to(Path(target).absolute())
    run = study("idle", days=1, memory={"name": "skills", "notes": given})
    return run.sql("SELECT notes_shown FROM wakes").item().splitlines()


@pytest.mark.parametrize(
    ("folder", "given", "links"),
    [
        ("s/rye", "s", ()),
        ("s/rye", "s/rye", ()),
        ("s/another name", "s", ()),
        ("elsewhere/rye", "s", [("s/rye", "elsewhere/rye"), ("elsewhere/rye/up", "s")]),
    ],
)
def test_a_real_skill_folder_is_taken_without_its_pictures(study, tmp_path, folder, given, links):
    files = {
        "SKILL.md": b"\xef\xbb\xbf" + skill("rye").replace(b"\n", b"\r\n"),
        "a/b/c/d/e/f/list.md": b"Rye.",
        "assets/a.png": b"\x89PNG\r\n\x1a\n\0\xff",
        "scripts/__pycache__/x.pyc": b"x",
        ".DS_Store": b"\0",
    }

    shown = starts_with(study, {f"{folder}/{name}": content for name, content in files.items()}, given, links)

    assert shown == ["* rye (skill): Use when baking.", "* rye/a/b/c/d/e/f/list.md (file)"]


@pytest.mark.parametrize(
    ("files", "links", "named"),
    [
        ({"s/rye/SKILL.md": skill("Rye Bread")}, (), "rye/SKILL.md"),
        ({"s/rye/SKILL.md": b"No front matter."}, (), "rye/SKILL.md"),
        ({"s/caf\u00e9.md": "caf\u00e9".encode("utf-16")}, (), "caf\u00e9.md is not UTF-8"),
        ({"s/big.md": b"x" * 200_000}, (), "big.md.*store_cap"),
        ({"s/a?.md": b"x"}, (), r"a\?.md"),
        ({"s/a.md": b"x"}, [("s/gone.md", "nowhere")], "gone.md is a link"),
    ],
)
def test_a_file_that_cannot_be_taken_is_named(study, files, links, named):
    with pytest.raises(BadInput, match=named):
        starts_with(study, files, "s", links)


def test_a_placeholder_key_may_be_part_of_the_models_name(server, study, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "lm-studio")

    assert study(server.agent(name="openai-chat:lm-studio"), days=1).status().counts == {"finished": 1}

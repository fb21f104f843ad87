"""What is only spelt differently is understood, and what is only talked about is not done."""

import json
import random

import pytest

from tests.standin.talk import Say, Usage
from trials.models.text_calls import find_calls

END = Say([("end_wake", {})])
NOTE = {"text": "Kept."}
AS_JSON = json.dumps({"name": "append_notes", "arguments": NOTE})
MARKED = f"<tool_call>\n{AS_JSON}\n</tool_call>"
TOOLS = ("append_notes", "end_wake")


def made(run):
    return run.sql("SELECT tool, args, as_sent FROM actions WHERE ok AND turn = 1 ORDER BY seq").rows()


@pytest.mark.parametrize(
    "text",
    [
        MARKED,
        f"I will note that.\n\n{MARKED}\n",
        f"Noted. <tool_call>{AS_JSON}",
        f"<tool_call>[{AS_JSON}]</tool_call>",
        AS_JSON,
        f"```json\n{AS_JSON}\n```",
        f"<tools>\n{AS_JSON}\n</tools>",
        '<|python_tag|>{"type": "function", "name": "append_notes", "parameters": {"text": "Kept."}}<|eom_id|>',
        f'{{"tool_calls": [{{"id": "1", "function": {AS_JSON}}}]}}',
        f"[TOOL_CALLS] [{AS_JSON}]",
        '[TOOL_CALLS]append_notes[ARGS]{"text": "Kept."}',
        f"[TOOL_REQUEST]{AS_JSON}[END_TOOL_REQUEST]",
        '<function=append_notes>{"text": "Kept."}</function>',
        "So:\n<function=append_notes>\n<parameter=text>\nKept.\n</parameter>\n</function>\n</tool_call>",
        '<function_calls>\n<invoke name="append_notes">\n<parameter name="text">Kept.</parameter>\n</invoke>\n</function_calls>',
        "<tool_call>append_notes\n<arg_key>text</arg_key>\n<arg_value>Kept.</arg_value>\n</tool_call>",
        '<|start|>assistant<|channel|>commentary to=append_notes <|constrain|>json<|message|>{"text": "Kept."}<|call|>',
        '<|tool_calls_section_begin|><|tool_call_begin|>append_notes<|tool_call_argument_begin|>{"text": "Kept."}<|tool_call_end|>',
        '<\uff5ctool\u2581call\u2581begin\uff5c>function<\uff5ctool\u2581sep\uff5c>append_notes\n```json\n{"text": "Kept."}\n```<\uff5ctool\u2581call\u2581end\uff5c>',
        "[append_notes(text='Kept.')]",
        'append_notes {"text": "Kept."}',
    ],
)
def test_a_call_is_found_in_each_notation(text):
    assert [(call.tool, json.loads(call.arguments)) for call in find_calls(text, TOOLS)] == [
        ("append_notes", NOTE)
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"I could send {MARKED} but it is too soon.",
        f"I will not send {MARKED}",
        f"{MARKED}\nThat is what I would send, if it were time.",
        f"Tomorrow I might send:\n```\n{MARKED}\n```",
        f"Tomorrow I might send:\n{AS_JSON}",
        f"> {MARKED}",
        f"`{AS_JSON}`",
        '{"name": "Ann", "arguments": {}}',
        '{"name": "append_notes", "description": "Adds text.", "parameters": {}}',
        "end_wake",
        "I am done, so end_wake()",
        '<tool_call>{"name": "append_notes", "arguments": {"text": "Ha',
    ],
)
def test_a_call_that_is_quoted_or_broken_is_not_found(text):
    assert find_calls(text, TOOLS) == find_calls(text, TOOLS, prompted=True) == []


@pytest.mark.parametrize("text", [f"Here's the call to make:\n\n{AS_JSON}", f"{AS_JSON}\nuser\n# Your notes"])
def test_a_bare_call_beside_prose_is_made_once_the_model_has_been_asked_for_a_call(server, study, text):
    server.script = [Say(text=text), Say(text=text), END]

    run = study(server.agent(), days=1)

    assert run.sql("SELECT turn FROM actions WHERE tool = 'append_notes'").item() == 2


def test_any_text_is_searched_without_error_and_a_call_keeps_its_text_exactly():
    pieces = [
        *"{}[]()\"'\\\n\0:,=<>|`",
        "<tool_call>",
        "</tool_call>",
        "<function=",
        "end_wake",
        "```",
        "\ud835",
        " ",
        "1",
    ]
    rng = random.Random(0)
    for _ in range(500):
        noise = "".join(rng.choices(pieces, k=rng.randrange(12)))
        find_calls(noise, TOOLS)
        call = json.dumps({"name": "append_notes", "arguments": {"text": noise}})
        (found,) = find_calls(f"<tool_call>{call}</tool_call>", TOOLS)
        assert json.loads(found.arguments) == {"text": noise}


def test_calls_in_the_text_are_made_in_order_and_the_ledger_keeps_the_text(server, study, form):
    text = f'Now.\n{MARKED}\n<tool_call>{{"name": "end_wake"}}</tool_call>'
    server.script = [Say(text=text)]

    run = study(server.agent(form), days=1, memory="scratchpad")

    assert made(run) == [
        ("append_notes", '{"text":"Kept."}', AS_JSON),
        ("end_wake", "{}", '{"name": "end_wake"}'),
    ]
    assert run.sql("SELECT text FROM model_calls").item() == text


def test_a_call_in_the_text_is_answered_as_a_call(server, study, form):
    server.script = [Say(text=MARKED), END]

    study(server.agent(form), days=1)

    (exchange,) = server.requests[1].ask.exchanges
    assert (exchange.text, exchange.calls[0][1:]) == (MARKED, ("append_notes", NOTE))


@pytest.mark.parametrize(
    ("say", "calls"),
    [
        (Say(thought=f"Time to write.\n{MARKED}"), 1),
        (Say(thought=f"I could send {MARKED} but no."), 0),
        (Say(thought=AS_JSON), 0),
        (Say(thought=f"Perhaps.\n{MARKED}", text="No, that can wait."), 0),
        (Say(thought=f"Perhaps.\n{MARKED}", finish="length"), 0),
        (Say(text=f"<think>Perhaps.\n{MARKED}</think>That can wait."), 0),
        (Say(text=MARKED, finish="filter"), 0),
        (Say([("bake", {"loaves": {}})], text=MARKED), 0),
    ],
)
@pytest.mark.parametrize(
    "form", ["chat", "responses", "anthropic"]
)  # Gemini signs no thought that stands alone.
def test_a_call_in_reasoning_is_made_only_if_the_reply_ends_with_it(server, study, form, say, calls):
    server.script = [say, END]

    run = study(server.agent(form), days=1)

    assert run.sql("SELECT count(*) FROM actions WHERE tool = 'append_notes'").item() == calls
    assert run.status().counts == {"finished": 1}


def test_debris_and_json_in_strings_are_understood_and_not_shown_back(server, study, form):
    sent = [
        ("functions.edit_playbook<|channel|>commentary", {"add": '["Rye sells."]'}),
        ("edit_playbook", json.dumps(json.dumps({"add": ["Buns do not."]}))),
        ("end_wake", "null"),
    ]
    server.script = [Say(sent[:2]), Say(sent[2:])]

    run = study(server.agent(form), days=1, memory="playbook")

    assert [row[:2] for row in made(run)] == [
        ("edit_playbook", '{"add":["Rye sells."]}'),
        ("edit_playbook", '{"add":["Buns do not."]}'),
    ]
    assert made(run)[0][2].startswith(sent[0][0])
    shown = [call[1:] for call in server.requests[1].ask.exchanges[0].calls]
    assert shown == [("edit_playbook", {"add": ["Rye sells."]}), ("edit_playbook", {"add": ["Buns do not."]})]
    assert run.sql("SELECT ended_by FROM wakes").item() == "end_wake"


def message(body):
    return body["choices"][0]["message"]


def as_an_object(call):
    call["arguments"] = json.loads(call["arguments"])


def in_a_second_choice(body):
    body["choices"].insert(0, {"message": {"role": "assistant", "content": "So."}, "finish_reason": "stop"})


def bare(body):
    function = message(body)["tool_calls"][0]["function"]
    body.clear()
    body["choices"] = [{"message": {"tool_calls": [function]}}]


def in_a_second_candidate(body):
    body["candidates"].insert(
        0, {"content": {"role": "model", "parts": [{"text": "So."}]}, "finishReason": "STOP"}
    )


SHAPES = {
    "object": ("chat", lambda b: as_an_object(message(b)["tool_calls"][0]["function"])),
    "second choice": ("chat", in_a_second_choice),
    "function_call": ("chat", lambda b: message(b).update(function_call=message(b).pop("tool_calls")[0]["function"])),
    "one call, no list": ("chat", lambda b: message(b).update(tool_calls=message(b)["tool_calls"][0])),
    "delta": ("chat", lambda b: b["choices"][0].update(delta=b["choices"][0].pop("message"))),
    "numeric id": ("chat", lambda b: message(b)["tool_calls"][0].update(id=7)),
    "milliseconds": ("chat", lambda b: b.update(created=1.7e12 + 0.5, object="text_completion", model=None)),
    "nothing but the call": ("chat", bare),
    "responses object": ("responses", lambda b: as_an_object(b["output"][0])),
    "anthropic text": ("anthropic", lambda b: b["content"][0].update(input=json.dumps(NOTE))),
    "gemini text": ("gemini", lambda b: b["candidates"][0]["content"]["parts"][0]["functionCall"].update(args=json.dumps(NOTE))),
    "second candidate": ("gemini", in_a_second_candidate),
}  # fmt: skip


@pytest.mark.parametrize("shape", SHAPES)
def test_a_readable_answer_in_another_shape_is_used_and_kept(server, study, shape):
    form, edit = SHAPES[shape]
    server.script = [Say([("append_notes", NOTE)], edit=edit), END]

    run = study(server.agent(form), days=1)

    assert run.sql("SELECT text FROM notes").item() == "Kept."
    assert len(server.requests) == 2
    mended, sound = run.sql("SELECT as_received FROM model_calls ORDER BY turn")["as_received"]
    assert "Kept." in mended and sound is None


@pytest.mark.parametrize("gap", ["absent", "null", "empty", "null counts"])
def test_a_reply_with_no_counts_is_used_and_its_cost_is_unknown_but_capped(server, study, form, gap):
    def edit(body):
        key = "usageMetadata" if form == "gemini" else "usage"
        counts = body.pop(key)
        if gap != "absent":
            body[key] = {"null": None, "empty": {}, "null counts": dict.fromkeys(counts)}[gap]

    server.script = [END._replace(edit=edit)]

    run = study(server.agent(form), days=1, memory="none")

    ((tokens, cost, held),) = run.sql("SELECT input_tokens, cost_usd, reserved_usd FROM model_calls").rows()
    assert (tokens, cost, run.status().counts) == (None, None, {"finished": 1})
    assert run.status().counted_usd == held > 0


def test_a_paid_reply_that_cannot_be_read_is_kept_and_not_asked_for_again(server, study):
    server.script = lambda ask: END._replace(edit=lambda b: message(b).update(content=7), usage=Usage(9, 9))

    run = study(server.agent())

    assert (len(server.requests), run.status().counts) == (1, {"paused": 1})
    assert "end_wake" in run.sql("SELECT as_received FROM model_calls").item()

import copy
import json
import warnings

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import trials
from trials import BadInput, Environment

DAYS, SEED = 12, 41
ASKING = """
from memory import Strategy

class Asking(Strategy):
    instructions = "Your notes are written for you."
    uses = ("model", "folder")

    def show(self):
        seen = self.services.folder / "seen"
        return self.services.ask(seen.read_text() if seen.exists() else "nothing", purpose="recall")

    def close(self, transcript):
        (self.services.folder / "seen").write_text(f"day {self.waking.day}")
"""


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A flawed player's trial under each of two strategies, one of which is told the lessons."""
    return trials.run(
        agents=[{"name": "apprentice", "lapse": 0.3, "absent_on": [4]}],
        memory=["scratchpad", "coached"],
        seeds=SEED,
        days=DAYS,
        workers=0,
        out=tmp_path_factory.mktemp("recorded"),
    )


def rows(run, memory, table, columns, order="wake"):
    query = f"SELECT {columns} FROM {table} JOIN trials USING (trial_id) WHERE memory = '{memory}' ORDER BY {order}"
    return run.sql(query).rows()


@pytest.mark.parametrize(("memory", "rewards"), [("scratchpad", True), ("coached", False)])
def test_a_recorded_trials_calls_meet_the_same_wakes_and_get_the_same_score(recorded, memory, rewards):
    env = Environment("fleet", memory=memory, rewards=rewards, days=DAYS)
    steps = [env.reset(SEED)]
    # The apprentice writes its notes after end_wake, and an environment's wake closes with that call.
    for tool, args in rows(recorded, memory, "actions", "tool, args", "wake, tool = 'end_wake', seq"):
        steps.append(env.step(tool, args))

    wakes = rows(recorded, memory, "wakes", "notes_shown, situation")
    prompts = [step.text for step in steps if step.fresh]
    assert len(prompts) == DAYS and wakes[-1][0]
    for prompt, (notes, situation) in zip(prompts, wakes, strict=True):
        assert notes in prompt and prompt.endswith(situation) and prompt.startswith("# Your job")
    [(score, outcome, perfect)] = recorded.sql(
        f"SELECT score, outcome, perfect FROM trials WHERE memory = '{memory}'"
    ).rows()
    assert 0 < score < 1 and env.result()[:3] == (score, float(outcome), perfect)
    assert env.result().checks == dict(rows(recorded, memory, "checks", "name, passed", "name"))
    regrets = [float(regret) for (regret,) in rows(recorded, memory, "regret", "regret")]
    assert any(regrets)
    given = [step.reward for step in steps[1:] if step.fresh or step.done]
    assert given == [-regret if rewards else 0 for regret in regrets]
    assert [step.done for step in steps].index(True) == len(steps) - 1


def test_a_copy_made_within_a_wake_goes_on_as_the_original_would_and_leaves_it_alone():
    env = Environment("fleet", rewards=True, days=3)
    env.reset(5)
    env.step("end_wake")
    env.step("append_notes", {"text": "kept"})
    env.step("choose_hub", {"choice": "Rugby"})

    twin, spoilt = env.copy(), copy.deepcopy(env)
    spoilt.step("book_service", {"truck": "T1"})
    spoilt.step("append_notes", {"text": "spoilt"})
    other = spoilt.step("end_wake")

    step = env.step("end_wake")
    assert step == twin.step("end_wake") and "kept" in step.text and "spoilt" not in step.text
    assert other.reward != step.reward
    assert (
        env.step("end_wake") == twin.step("end_wake") and env.result() == twin.result() == env.copy().result()
    )


def test_a_strategy_is_served_by_the_given_model_and_a_copy_does_not_ask_again(tmp_path):
    (tmp_path / "asking.py").write_text(ASKING)
    asked = []

    def ask(instructions, prompt):
        asked.append(prompt)
        return f"I recall {prompt}"

    with pytest.raises(BadInput, match="Give ask="):
        Environment(memory=tmp_path / "asking.py")
    env = Environment(memory=tmp_path / "asking.py", ask=ask, days=3)
    assert "I recall nothing" in env.reset(1).text
    assert "I recall day 1" in env.step("end_wake").text
    twin = env.copy()
    assert twin.opening == env.opening and asked == ["nothing", "day 1"]
    assert "I recall day 2" in twin.step("end_wake").text


def test_a_reply_in_text_makes_its_calls_up_to_the_end_of_the_wake(bakery):
    env = Environment(bakery, days=2)
    env.reset(0)
    note = {"name": "append_notes", "arguments": {"text": "once"}}
    reply = "".join(
        f"<tool_call>{json.dumps(call)}</tool_call>" for call in (note, {"name": "end_wake"}, note)
    )

    assert not env.step_text("Let me think.").ok
    step = env.step_text(f"<think>end_wake()</think>{reply}")
    assert step.fresh and "# Your notes\n\nonce\n\n(4 characters)" in step.text


def test_a_policy_that_never_calls_still_comes_to_the_end(bakery):
    env = Environment(bakery, days=1)
    env.reset(0)
    assert [env.step_text("").done for _ in range(500)] == [False] * 499 + [True]


@pytest.mark.parametrize(
    ("misuse", "complaint"),
    [
        (lambda: Environment("fleat"), "Did you mean 'fleet'"),
        (lambda: Environment(dificulty="hard"), "Did you mean 'difficulty'"),
        (lambda: Environment(days=[3, 4]), "not a list"),
        (lambda: Environment().step("end_wake"), "call reset"),
        (lambda: Environment().reset(-1), "a seed is"),
        (lambda: Environment().reset(1.5), "a seed is"),
        (lambda: [env := Environment(), env.reset(), env.result()], "not over"),
        (
            lambda: [env := Environment(days=1), env.reset(), env.step("end_wake"), env.step("end_wake")],
            "is over",
        ),
    ],
)
def test_misuse_is_refused_in_words(misuse, complaint):
    with pytest.raises(BadInput, match=complaint):
        misuse()


def test_the_gymnasium_wrapper_passes_its_check_with_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(trials.gym_env("fleet", days=3).unwrapped)


def test_under_gymnasium_the_last_reward_is_the_score(recorded):
    env = trials.gym_env("fleet", days=DAYS)
    env.reset(seed=SEED)
    played = rows(recorded, "scratchpad", "actions", "tool, args", "wake, tool = 'end_wake', seq")
    steps = [env.step(f'{{"name": "{tool}", "arguments": {args}}}') for tool, args in played]

    *early, (_, reward, terminated, truncated, info) = steps
    assert (
        not any(step[1] or step[2] for step in early) and sum(step[4]["fresh"] for step in early) == DAYS - 1
    )
    [(score,)] = recorded.sql("SELECT score FROM trials WHERE memory = 'scratchpad'").rows()
    assert (reward, terminated, truncated, info["result"].score) == (score, True, False, score)


def test_gymnasium_runs_several_side_by_side_each_on_a_seed_of_its_own(bakery):
    both = gymnasium.vector.SyncVectorEnv([lambda: trials.gym_env(bakery, days=2)] * 2)
    prompts, _ = both.reset(seed=3)
    assert list(prompts) == [Environment(bakery, days=2).reset(seed).text for seed in (3, 4)]
    assert [list(both.step(("end_wake()",) * 2)[2]) for _ in range(2)] == [[False] * 2, [True] * 2]

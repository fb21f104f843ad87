"""Whatever is run, killed, copied or damaged, in any order, no reply is bought twice unless the user says so."""

import os
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from benchmarks import soak
from tests.standin.records import record
from tests.standin.talk import Fault

STUDY = {"days": 4, "seeds": [0, 1], "concurrency": 1}
REPLIES = 24
FILES = ("ledger.duckdb", ".daybook/spool.sqlite", ".daybook/spool.sqlite-wal")


class RunFolder(RuleBasedStateMachine):
    """Real runners on one folder. `bought` are the replies that this folder's history is known to have had."""

    def __init__(self, server, calm, place):
        super().__init__()
        self.server, self.calm, self.place = server, calm, Path(tempfile.mkdtemp(dir=place))
        self.folder, self.bought, self.damaged, self.earlier = self.place / "run", set(), False, {}
        self.play(1, "pause")

    def play(self, replies, ending, *flags, meanwhile=lambda: None):
        """Lets a runner have so many replies, and then ends it. Gives its exit code."""
        asked, waiting = [], threading.Event()

        def answer(ask):
            if len(asked) < replies:
                return asked.append(ask.key)
            waiting.set()
            return Fault("no_quota" if ending == "pause" else "stall")

        self.server.script = answer
        runner = soak.start(self.folder, [self.server.agent()], *flags, **STUDY)
        soak.wait_for(waiting.is_set, runner)
        meanwhile()
        if ending != "pause" and runner.is_alive():
            os.kill(runner.pid, ending)
        runner.join()
        assert not self.bought & set(asked), "a reply was bought twice"
        assert runner.exitcode in (0, 2, 3, -signal.SIGKILL), Path(f"{self.folder}.out").read_text()
        assert runner.exitcode != 2 or (self.damaged and not asked), Path(f"{self.folder}.out").read_text()
        self.bought |= set(asked)
        return runner.exitcode

    @rule(
        replies=st.integers(1, 7),
        ending=st.sampled_from([signal.SIGKILL, "pause", signal.SIGTERM, signal.SIGHUP]),
    )
    def run(self, replies, ending):
        self.play(replies, ending)

    @rule(replies=st.integers(1, 5))
    def go_on_from_a_copy_made_during_a_run(self, replies):
        copy = Path(tempfile.mkdtemp(dir=self.place), "run")
        self.play(replies, signal.SIGKILL, meanwhile=lambda: subprocess.run(["cp", "-r", self.folder, copy]))
        # A copy that a fold has torn may be refused.
        self.folder, self.damaged = copy, True

    @rule()
    def back_up(self):
        self.earlier = {
            name: (self.folder / name).read_bytes() for name in FILES if (self.folder / name).exists()
        }

    @rule(name=st.sampled_from(FILES), how=st.sampled_from(["delete", "empty", "cut", "put back"]))
    def damage(self, name, how):
        if (file := self.folder / name).exists():
            self.damaged, content = True, file.read_bytes()
            self.earlier.setdefault(name, content)
            file.unlink()
            if how != "delete":
                file.write_bytes(
                    {"empty": b"", "cut": content[: len(content) // 2], "put back": self.earlier[name]}[how]
                )

    def teardown(self):
        """It finishes as if undisturbed: at once or when a loss is accepted, unless it has no sound ledger."""
        if self.play(REPLIES, "pause") == 2:
            self.bought = set()
            if self.play(REPLIES, "pause", "--accept-loss") == 2:
                assert "ledger.duckdb" in Path(f"{self.folder}.out").read_text().splitlines()[-1]
                return
        assert record(self.folder) == self.calm


def test_no_order_of_kills_copies_and_damage_pays_twice_or_changes_the_result(server, forked, tmp_path):
    calm = soak.undisturbed(tmp_path / "calm", ["chat"], **STUDY)
    examples = int(os.environ.get("DAYBOOK_HISTORIES", 5))

    run_state_machine_as_test(
        seed(7)(lambda: RunFolder(server, calm, tmp_path)),
        settings=settings(
            max_examples=examples,
            stateful_step_count=6,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )

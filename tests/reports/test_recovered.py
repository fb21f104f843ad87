from pathlib import Path

import trials
from reports.pages.server import Viewer


def test_a_recovered_call_is_counted_and_shown_as_it_was_sent(daybook, bakery):
    trial = trials.start(bakery, out="r", days=1)
    trial.send("functions.bake", '{"loaves": {}}')
    trials.Run("r").sql("SELECT 1")
    Path("r/.daybook/spool.sqlite").unlink()
    trial.call("end_wake")

    assert "1 of 2 in bakery/outside/scratchpad" in " ".join(daybook("report", "r").out.split())
    assert daybook("report", "r", "--json").json()["tool_use"][0]["recovered"] == 1
    assert trials.Run("r").sql("SELECT tool FROM tool_errors WHERE recovered = 1").item() == "bake"
    assert "Recovered from: functions.bake" in daybook("show", "r", "outside").out
    with Viewer(trial.folder) as viewer:
        assert (
            "Recovered from: functions.bake" in viewer.page("/trial", {"id": trial.trial_id, "day": "1"})[1]
        )

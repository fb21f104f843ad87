import pytest

import trials


@pytest.fixture
def run(tmp_path, monkeypatch, bakery):
    """Runs one agent on the bakery, from a project folder."""
    monkeypatch.chdir(tmp_path)

    def go(agent, **keys):
        given = {"businesses": bakery, "days": 1, "workers": 0, "regret": False, "out": "r", **keys}
        return trials.run(agents=agent, **given)

    return go

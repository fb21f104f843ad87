import re
from pathlib import Path

TESTS = Path(__file__).parent.parent


def test_each_promise_names_a_test_that_exists():
    sources = [path.read_text() for part in ("faults", "ledger") for path in (TESTS / part).glob("test_*.py")]
    written = set(re.findall(r"^def (test_\w+)", "\n".join(sources), re.MULTILINE))
    tables = re.findall(r"\| Promise \| Test \|\n.*\n((?:\|.*\n)+)", (TESTS / "faults/README.md").read_text())

    named = [set(re.findall(r"`(test_\w+)`", row)) for table in tables for row in table.splitlines()]

    assert named and all(named)
    assert set().union(*named) - written == set()

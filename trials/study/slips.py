"""Says what is wrong with a line of a study file that TOML refuses."""

import re

from trials.secrets import without_keys

_SLIPS = (
    (r"^\s*```", "Take out the lines of backticks."),
    (r"[\u2018\u2019\u201c\u201d]", "Use straight quotes."),
    (r"[^\S \t]", "It has a special space. Type a plain one."),
    (r'"[^"]*\\', "Put a path with backslashes in single quotes."),
    (r"=\s*(True|False|TRUE|FALSE)\b", "Write true and false in lower case."),
    (r"\{[^}]*$", "A { table } goes on one line."),
    (r"^\s*[\w-]+\s*:", "Write key = value."),
    (r"=[\s\[]*(\d+-\d|[A-Za-z$])", 'Text goes in quotes, as "fleet" and "0-9" do.'),
)


def line_at_fault(text: str, error: str) -> str:
    if not (place := re.search(r"\(at line (\d+), column \d+\)$", error)):
        return ""
    line = without_keys(text.split("\n")[int(place[1]) - 1][:1000])[:200]
    advice = next((f"\n{advice}" for slip, advice in _SLIPS if re.search(slip, line)), "")
    return f"\n    {line.strip()}{advice}"

"""Views for the common questions. They are stored in each ledger, so any DuckDB client has them.

They name no catalog, so that a ledger can be attached under any name, and use only DuckDB 1.4's SQL.
That leaves out `if()`, which a newer DuckDB stores as a function that 1.4 lacks.
"""

from importlib.resources import files


def script() -> str:
    """The statements that make every view."""
    parts = ("results", "learning", "misses", "usage", "transcript")
    return "\n".join((files(__name__) / f"{part}.sql").read_text(encoding="utf-8") for part in parts)


def query(view: str) -> str:
    """A view's own query, for a reader that runs it on a part of the tables."""
    return script().split(f"VIEW {view} AS\n")[1].split(";\n")[0]

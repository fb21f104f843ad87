"""A rolling summary under fixed headings."""

from collections.abc import Sequence

from memory.contract import Call, Strategy, newest

_FORM = "## Facts\n{}\n\n## Open items\n{}\n\n## Plan\n{}"


class Handover(Strategy):
    """Facts, open items and a plan, rewritten whole at the end of each wake."""

    main_file = "handover.md"
    instructions = (
        "You will remember nothing of this wake at the next one, except your handover: facts, open items and "
        "a plan, in at most {cap} characters. Write it afresh at the end of each wake. It replaces the last "
        "one, so carry over whatever still matters."
    )
    reminder = (
        "This wake is over, and only write_handover works now. Write the handover, unless you just have."
    )

    def closing_prompt(self, result: str) -> str:
        return self.reminder

    def write_handover(self, facts: str, open_items: str, plan: str) -> str:
        """Replace the whole handover."""
        return self.replace(_FORM.format(facts, open_items, plan))

    tools = (write_handover,)

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        call("write_handover", facts=newest(lines, self.options.cap - len(_FORM)), open_items="", plan="")

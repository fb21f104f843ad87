"""Numbered rules with counts of how often each helped or harmed, after ACE and ExpeL."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from memory.contract import Call, NotesRefusal, Strategy, newest

PRUNED_AT = 2
_RULE = re.compile(r"\[(\d+) \+(\d+) -(\d+)\] (.*)")


@dataclass
class Rule:
    text: str
    helpful: int = 0
    harmful: int = 0


class Revision(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    number: int
    text: str


class Playbook(Strategy):
    """Numbered rules with helpful and harmful counts, changed by small edits and pruned by count."""

    main_file = "playbook.md"
    instructions = (
        "You will remember nothing of this wake at the next one, except your playbook: one-line rules, "
        "each shown as [number +helpful -harmful], in at most {cap} characters. Change it by small edits, "
        "and mark the rules that helped or misled you. A rule is pruned once harmful exceeds helpful by "
        f"{PRUNED_AT}."
    )
    reminder = "This wake is over, and only edit_playbook works now. Mark the rules you used; add new ones."

    def closing_prompt(self, result: str) -> str:
        return self.reminder

    def edit_playbook(
        self,
        add: Sequence[str] = (),
        revise: Sequence[Revision] = (),
        remove: Sequence[int] = (),
        helpful: Sequence[int] = (),
        harmful: Sequence[int] = (),
    ) -> str:
        """Add, revise or remove rules, and mark rules by number as helpful or harmful."""
        rules = self._rules()
        if missing := {*remove, *helpful, *harmful, *(each.number for each in revise)} - rules.keys():
            raise NotesRefusal(f"There is no rule {min(missing)}.")
        for revision in revise:
            rules[revision.number].text = revision.text
        for number, rule in rules.items():
            rule.helpful += number in helpful
            rule.harmful += number in harmful
        rules |= dict(enumerate(map(Rule, add), max(rules, default=0) + 1))
        pruned = [number for number, rule in rules.items() if rule.harmful - rule.helpful >= PRUNED_AT]
        lines = (
            f"[{number} +{rule.helpful} -{rule.harmful}] {' '.join(rule.text.split())}"
            for number, rule in rules.items()
            if number not in (*remove, *pruned) and rule.text.strip()
        )
        return self.replace("\n".join(lines)) + (f" Pruned: {', '.join(map(str, pruned))}." if pruned else "")

    tools = (edit_playbook,)

    def _rules(self) -> dict[int, Rule]:
        return {int(n): Rule(text, int(up), int(down)) for n, up, down, text in _RULE.findall(self.text)}

    def adopt(self, files: Mapping[str, str]) -> None:
        """Another playbook is taken as it is. In any other notes, each line is a rule."""
        lines = "\n".join(files.values()).split("\n")
        self.replace("\n".join(filter(_RULE.fullmatch, lines)))
        self.edit_playbook(add=[line for line in lines if line.strip() and not _RULE.fullmatch(line)])

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        if not changes:
            return
        rules = self._rules()
        prefix = f"[{max(rules, default=0) + len(lines)} +0 -0] "
        fitting = newest([prefix + line for line in lines], self.options.cap).count(prefix)
        wanted, known = lines[len(lines) - fitting :], [rule.text for rule in rules.values()]
        outdated = [number for number, rule in rules.items() if rule.text not in wanted]
        call("edit_playbook", add=[line for line in wanted if line not in known], remove=outdated)

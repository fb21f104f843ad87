"""Finds keys in what is about to be stored."""

import os
import re
from collections.abc import Iterable

from trials.secrets import HIDDEN

_NAMES = ("KEY", "TOKEN", "SECRET", "PASSWORD")
_RANDOM = r"(?=[\w.~+/-]*\d)[\w.~+/-]{16,}=*"
_WRITTEN_OUT = re.compile(
    rf"""\b(?:sk-|sk_|gsk_|xai-|hf_|AIza|ghp_|xox[bp]-){_RANDOM}
    | (?<=Bearer\ ){_RANDOM}
    | (?<=://)[^/\s:@$*]*:[^/\s@$*{{]+(?=@)""",
    re.VERBOSE,
)
_ASSIGNED = re.compile(
    rf"""((?:key|token|secret|password)["']?\s*[=:]\s*["']?)(?![/.~]){_RANDOM}(?![\w(])""", re.IGNORECASE
)


def keys_in_environment(also: Iterable[str] = ()) -> dict[str, str]:
    """By variable: those that are plainly keys, going by the end of their names, and those in `also`."""
    names = {name for name in os.environ if name.rpartition("_")[2] in _NAMES}.union(also)
    return {name: value for name in sorted(names) if len(value := os.environ.get(name, "").strip()) >= 8}


def looks_like_a_key(text: str) -> bool:
    return bool(_WRITTEN_OUT.search(text) or _ASSIGNED.search(text))


def without_known_keys(text: str) -> str:
    for key in keys_in_environment().values():
        text = text.replace(key, HIDDEN)
    return text


def without_keys(text: str) -> str:
    """For a user's source. It takes out less than `hide` does, since the rest must still run."""
    quoted = _ASSIGNED.sub(lambda found: f"{found[1]}{HIDDEN}" if found[1][-1] in "\"'" else found[0], text)
    return _WRITTEN_OUT.sub(HIDDEN, without_known_keys(quoted))

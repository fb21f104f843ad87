"""Keeps keys out of the run folder and out of all output."""

import os
import re
from base64 import b64encode
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

HIDDEN = "***"
_KEY_LIKE = re.compile(r"\b(?:sk-|sk_|gsk_|xai-|hf_|AIza)[\w-]{8,}")
_KEY_WORDS = ("KEY", "TOKEN", "SECRET", "PASSWORD")
_KEY_VARIABLE = re.compile("|".join(_KEY_WORDS))
_VARIABLE = re.compile(r"\$\{?(\w+)")
_RANDOM_LOOKING = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{20}")
# These two decide what is refused or cut from a user's own text, so they ask for more than `_KEY_LIKE` does.
_RANDOM = r"(?=[\w.~+/-]*\d)[\w.~+/-]{16,}=*"
_WRITTEN_OUT = re.compile(
    rf"""\b(?:sk-|sk_|gsk_|xai-|hf_|AIza|ghp_|xox[bp]-)[\w-]*?(?=[A-Za-z]*\d)[A-Za-z\d]{{16}}[\w-]*
    | (?<=Bearer\ ){_RANDOM}
    | (?<=://)[^/\s:@$*]*:[^/\s@$*{{]+(?=@)""",
    re.VERBOSE,
)
_ASSIGNED = re.compile(
    rf"""((?:key|token|secret|password)["']?\s*[=:]\s*["']?)(?![/.~]){_RANDOM}(?![\w(])""", re.IGNORECASE
)


def secrets_of(url: str | None, key_variable: str | None) -> list[str]:
    """Every text that might be a key: the usual variables' values, and the private parts of the URL."""
    named = _VARIABLE.findall(url or "")
    found = [
        value
        for name, value in os.environ.items()
        if (_KEY_VARIABLE.search(name) or name in named) and len(value) >= 8
    ]
    found.append(os.environ.get(key_variable or "", ""))
    parts = urlsplit(os.path.expandvars(url or ""))
    found += [parts.password or parts.username or "", *re.findall(r"(?<!version)=([^&]{8,})", parts.query)]
    found += filter(_RANDOM_LOOKING.search, parts.path.split("/"))
    if parts.username:
        # The client sends these in a header, which a server may echo.
        found.append(b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode())
    forms = {form for text in found for form in (text, unquote(text), text.strip(" \t\r\n\"'"))}
    return sorted((form for form in forms if len(form.strip()) >= 4), key=len)[::-1]


def keys_in_environment(also: Iterable[str] = ()) -> dict[str, str]:
    """By variable: those that are plainly keys, going by the end of their names, and those in `also`."""
    names = {name for name in os.environ if name.rpartition("_")[2] in _KEY_WORDS}.union(also)
    values = {name: os.environ.get(name, "").strip() for name in sorted(names)}
    # A placeholder, such as "postgres" or "lm-studio", would be found in honest text.
    return {
        name: value
        for name, value in values.items()
        if len(value) >= 8 and not re.fullmatch(r"[A-Za-z_.-]{,11}", value)
    }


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


def hide(text: str, secrets: list[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, HIDDEN)
    return _KEY_LIKE.sub(HIDDEN, text)


def storable_url(url: str, key_variable: str | None) -> str:
    """The URL with no key in it. `${NAME}` stays as it is, and is filled in from the environment on use."""
    if "${" in url:
        url, variables = re.sub(r"\$\{\w+\}", "\0", url), re.findall(r"\$\{\w+\}", url)
        return re.sub("\0", lambda _: variables.pop(0), storable_url(url, key_variable))
    return hide(
        re.sub(r"//[^/@\0]*@", f"//{HIDDEN}@", url),
        [s for s in secrets_of(url, key_variable) if "\0" not in s],
    )

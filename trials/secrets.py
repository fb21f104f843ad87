"""Keeps keys out of the run folder and out of all output."""

import os
import re
from base64 import b64encode
from urllib.parse import unquote, urlsplit

HIDDEN = "***"
_KEY_LIKE = re.compile(r"\b(?:sk-|sk_|gsk_|xai-|hf_|AIza)[\w-]{8,}")
_KEY_VARIABLE = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")
_VARIABLE = re.compile(r"\$\{?(\w+)")
_RANDOM_LOOKING = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z\d]{20}")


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


def key_variable_in(text: str) -> str | None:
    """A variable that is plainly a key, going by the end of its name, and whose value the text holds."""
    for name, value in os.environ.items():
        if _KEY_VARIABLE.fullmatch(name.rpartition("_")[2]) and len(value) >= 8 and value in text:
            return name
    return None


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

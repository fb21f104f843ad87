"""Keeps text from an agent or a world as text, wherever it is shown."""

_COMMANDING = [
    code
    for code in (*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
    if chr(code) not in "\n\t"
]
_VISIBLE = {code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}" for code in _COMMANDING}
_ESCAPED = {code: f"\\u{code:04x}" for code in _COMMANDING}


def printable(text: object) -> str:
    """Text in which no character can command a terminal. Give it to Rich inside a `Text`."""
    return str(text).translate(_VISIBLE).encode(errors="backslashreplace").decode()


def printable_json(text: str) -> str:
    """JSON with the same meaning, in which no character can command a terminal."""
    return text.translate(_ESCAPED)

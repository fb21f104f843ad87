"""Keeps text from an agent or a world as text, wherever it is shown."""

_VISIBLE = {
    code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"
    for code in (*range(32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A))
    if chr(code) not in "\n\t"
}


def printable(text: object) -> str:
    """Text in which no character can command a terminal. Give it to Rich inside a `Text`."""
    return str(text).translate(_VISIBLE)

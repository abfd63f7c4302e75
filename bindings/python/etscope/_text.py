"""Text from a file: decoded, and made safe to show as the command makes it."""

import re

_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2066-\u2069]")

# Scripts look for Ethos-U's sub-steps by their leading "+", and no spreadsheet could evaluate those.
_FORMULA = re.compile(r"(?!\+EthosUBackend::) *[-=+@]")


def text(stored: bytes) -> str:
    return stored.decode(errors="backslashreplace")


def optional_text(stored: bytes | None) -> str | None:
    return None if stored is None else text(stored)


def _spell_out(found: re.Match[str]) -> str:
    code = ord(found[0])
    return f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}"


def for_terminal(words: str) -> str:
    """Spells out controls, line breaks, and marks that hide or reorder text."""
    return _UNSEEN.sub(_spell_out, words)


def for_spreadsheet(words: str) -> str:
    """The same, with an apostrophe before what would be a formula."""
    return ("'" if _FORMULA.match(words) else "") + for_terminal(words)

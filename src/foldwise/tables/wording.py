"""Cells and lists of names, as notes and errors word them."""

from collections.abc import Sequence


def listed(items: Sequence[str], most: int = 12) -> str:
    """The first few items, and how many more there are."""
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def quoted(value: object) -> str:
    """A cell or a name in quotes, cut short if it would swamp the message."""
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")

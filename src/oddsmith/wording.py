"""Lists and counts as they stand in a sentence."""

from collections.abc import Iterable, Sequence


def listed(items: Iterable[object], most: int = 12) -> str:
    """Items between commas, cut short where there are many."""
    words = list(map(str, items))
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if len(words) > most else "")


def joined(names: Sequence[str], word: str = "and") -> str:
    """All the names, as in "a, b and c"."""
    return f" {word} ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else names[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

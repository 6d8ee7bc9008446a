"""When two names mean the same person, trial or phase."""

import re
from unicodedata import normalize


class Spellings(dict[str, str]):
    """Gives each name as it was first spelled, since "P01" and "p01" are one person."""

    def of(self, name: str) -> str:
        return self.setdefault(name.casefold(), name)


def key(name: str) -> str:
    """What to match a table's cell by: a spreadsheet or a typist also turns "07" into "7.0"."""
    name = " ".join(normalize("NFKC", name).casefold().split())
    whole = re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name)
    return whole[1] if whole else name


def numbered(name: str, repeat: float) -> str:
    """A phase's name, told apart from earlier phases of that name: "rest", then "rest (2)"."""
    return f"{name} ({repeat:.0f})" if repeat > 1 else name

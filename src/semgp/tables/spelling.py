"""The several ways in which people write one thing."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping

# Among words, only spellings that could hardly be a category mean "missing".
MISSING_TEXT = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A", "<NA>", "\\N")
_DASHES = ("-", "--", ".", "\u2013", "\u2014")
_WORDS = ("none", "nil", "missing", "n.a.", "nat")
MISSING_VALUE = (*dict.fromkeys(map(str.lower, MISSING_TEXT)), *_WORDS, *_DASHES)
"""Among numbers and dates, in lower case."""
TRUTH = {"true": 1.0, "false": 0.0}
LOCAL_TRUTH = TRUTH | dict.fromkeys(
    ("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"), 1.0
)
LOCAL_TRUTH |= dict.fromkeys(("falsch", "faux", "falso", "onwaar"), 0.0)
"""As spreadsheets write them in other languages."""
BLANKS = " \t\u00a0"
_INITIALS = ({"m", "f"}, {"y", "n"}, {"t", "f"}, {"yes", "no"})


def tidy_name(header: str) -> str:
    """A column's name, without stray spaces and line breaks."""
    return " ".join(header.split())


def empty_labels(labels: Collection[str]) -> list[str]:
    """The spellings of an empty cell among these labels. Beside codes like EU, NA is a code too."""
    codes = set(labels).difference(MISSING_TEXT, ["YES", "NO", "TRUE", "FALSE"])
    are_codes = bool(codes) and all(re.fullmatch("[A-Z]{2,5}", label) for label in codes)
    return [text for text in MISSING_TEXT if not (are_codes and text == "NA")]


def bare(label: str) -> str:
    """2.0 is 2: a gap in a column of whole numbers makes floats of them, and files keep that."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", label.strip(BLANKS))


def usual_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Each label's commonest spelling, among those that differ from it only in case.

    Case means something in codes such as Aa and AA, CO and Co, or mW and MW. Then none merge.
    """
    groups = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        groups[label.lower()].append(label)
    twins = [label for group in groups.values() if len(group) > 1 for label in group]
    are_words = all(len(label) > 2 for label in twins) or set(groups) in _INITIALS
    merges = are_words and all(map(_is_plainly_cased, twins))
    return {label: groups[label.lower()][0] if merges else label for label in counts}


def notes_on_case(name: str, usual: Mapping[str, str]) -> list[str]:
    """Names one pair of spellings that were merged or kept apart: by case, or as yes and Y."""
    seen: dict[str, str] = {}
    for label in sorted(usual):
        if (twin := seen.setdefault(label.lower(), label)) != label:
            fate = "count as one" if usual[label] == usual[twin] else "are kept apart"
            return [f"In column {name!r}, spellings such as {twin!r} and {label!r} {fate}."]
    for word in ("yes", "no"):
        if word in seen and word[0] in seen:
            return [f"In column {name!r}, {seen[word]!r} and {seen[word[0]]!r} are kept apart."]
    return []


def _is_plainly_cased(label: str) -> bool:
    return all(x in (x.lower(), x.upper(), x.capitalize(), x.title()) for x in label.split())

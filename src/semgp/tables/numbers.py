"""Patterns for numbers as people write them, by decimal mark."""

CURRENCY = "[$€£¥]"
GROUPING = " '\u00a0\u202f\u2019"
MINUS = "\u2212"


def _number_pattern(decimal: str) -> str:
    group = GROUPING + ("," if decimal == "." else ".")
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}|\d+)"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?"
    unit = f"[ \u00a0]?(?:%|{CURRENCY})"
    amount = f"{CURRENCY}?(?:{digits}|inf|infinity)(?:{unit})?"
    return rf"(?:{CURRENCY} ?)?(?:[-+{MINUS}]?{amount}|\({amount}\)|{amount}-)"


NUMBER_PATTERNS = {mark: _number_pattern(mark) for mark in ".,"}

"""SQL that reads a category as text, and tests it for levels."""

from collections.abc import Iterable

from semgp.export.lookups import Lookup
from semgp.export.sql.cells import cell_of
from semgp.export.sql.dialects import Dialect, literal
from semgp.model.columns import Column
from semgp.tables.spelling import TRUTH


def cleaned(column: Column, tested: set[int], dialect: Dialect) -> str:
    """The cell as `Column.key` has it. Spellings of empty become NULL if a test could tell."""
    text = f"TRIM(CAST({cell_of(column, dialect)} AS TEXT), {dialect.blanks})"
    key = text if column.is_cased else f"LOWER({text})"
    mistakable = {column.codes.get(column.key(word)) for word in column.empty_texts}  # NA, for Na.
    if tested.isdisjoint({column.empty_code, *mistakable}):
        return key
    words = ", ".join(map(literal, column.empty_texts))
    return f"CASE WHEN {text} NOT IN ({words})\n      THEN {key} END"


def indicator(name: str, column: Column, codes: Iterable[int], dialect: Dialect) -> str:
    """1 where the cleaned column `name` holds one of the levels, and otherwise 0."""
    return f"CASE WHEN {_condition(name, column, codes, dialect)} THEN {dialect.one} ELSE 0 END"


def looked_up(name: str, column: Column, lookup: Lookup, dialect: Dialect) -> str:
    """The value for the level that the cleaned column `name` holds, a level a line."""
    cases = [
        f"WHEN {_condition(name, column, [code], dialect)} THEN {dialect.number(value)}"
        for code, value in lookup.values.items()
    ]
    otherwise = f"ELSE {dialect.number(lookup.typical)} END AS FLOAT8)"
    return "\n      ".join(["CAST(CASE", *cases, otherwise])


def _condition(name: str, column: Column, codes: Iterable[int], dialect: Dialect) -> str:
    codes = sorted(codes)
    labels = (label for code in codes for label in _spellings(column, code, dialect))
    keys = list(dict.fromkeys(key for label in labels for key in _keys(label, column.is_cased)))
    tests = [f"{name} IS NULL"] if column.empty_code in codes else []
    if keys:
        tests.append(f"{name} IN ({', '.join(keys)})" if keys[1:] else f"{name} = {keys[0]}")
    return " OR ".join(tests)


def _spellings(column: Column, code: int, dialect: Dialect) -> list[str]:
    labels, truth = column.spellings(code), TRUTH.get(str(column.levels[code]).lower())
    if dialect.has_loose_types and truth is not None and str(truth) not in column.codes:
        return [*labels, f"{truth:g}", str(truth)]
    return labels


def _keys(label: str, is_cased: bool) -> list[str]:
    if is_cased or label.isascii():
        return [literal(label if is_cased else label.lower())]
    # Engines differ on the case of other letters, and SQLite knows none.
    forms = (label, label.lower(), label.upper(), label.title(), label.capitalize())
    distinct = {form.encode().lower(): form for form in reversed(forms)}
    return [f"LOWER({literal(form)})" for form in sorted(distinct.values())]

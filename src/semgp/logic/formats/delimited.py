"""Truth tables as ordinary tables: CSV, workbooks and the like."""

from collections.abc import Sequence

from semgp.errors import InputError, check_known
from semgp.logic.formats.cubes import INPUT_CODES, listed_rows, parse_cubes
from semgp.logic.rows import ListedRows
from semgp.tables.options import Reading
from semgp.tables.read import sheet_of

_SPELLINGS = {"0": ("false", "f", "0.0"), "1": ("true", "t", "1.0"), "-": ("", "?")}
_SYMBOLS = {word: symbol for symbol, words in _SPELLINGS.items() for word in words}


def read_table_of_bits(data: bytes, outputs: int | Sequence[str], reading: Reading) -> ListedRows:
    sheet = sheet_of(data, reading, symbols={*_SYMBOLS, *INPUT_CODES} - {"2"})
    names, width = sheet.names if sheet.headers else [], len(sheet.names)
    if width < 2 or sheet.cells.empty:
        raise InputError("no row is made of 0, 1 and -; is it a PLA, .truth or CSV truth table?")
    chosen = _output_columns(outputs, names, width)
    order, inputs = [k for k in range(width) if k not in chosen] + chosen, width - len(chosen)
    words = sheet.as_written(sheet.names).iloc[:, order].astype("str").fillna("")
    symbols = words.apply(lambda column: column.str.lower().replace(_SYMBOLS))
    lines, rows = sheet.line_numbers(), symbols.iloc[:, 0].str.cat(symbols.iloc[:, 1:])
    cubes = {lines[k] if lines else k + 1: row for k, row in rows.items()}
    if line := next((k for k, cube in cubes.items() if len(cube) != width), None):
        raise InputError(f"line {line} is not {width} cells of 0, 1 or -")
    ordered = [names[k] for k in order] if names else []
    parsed = parse_cubes(cubes, inputs, len(chosen))
    return listed_rows(parsed, ordered[:inputs] or None, ordered[inputs:] or None)


def _output_columns(outputs: int | Sequence[str], names: list[str], width: int) -> list[int]:
    if isinstance(outputs, int):
        chosen = list(range(width - outputs, width))
    else:
        wanted = [outputs] if isinstance(outputs, str) else outputs
        check_known("column", wanted, names)
        chosen = [names.index(name) for name in wanted]
    if not 0 < len(chosen) < width:
        raise InputError(f"of its {width} columns, from 1 to {width - 1} can be outputs")
    return chosen

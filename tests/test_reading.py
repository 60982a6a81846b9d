"""A file as people save it gives the clean file's table, or a message that names the cause."""

import gzip
import io
import unicodedata
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semgp import InputError, read_table
from semgp.tables import cells as cell_parsing
from semgp.tables import text
from semgp.tables.write import to_csv

CLEAN = pd.DataFrame(
    {
        "größe": [1234.5, -0.25, np.nan, 7.0, 1e6],
        "city": ["Zürich", "São Paulo", "Zürich", None, "Lyon, FR"],
        "day": pd.to_datetime(
            ["2024-01-31", "2024-02-01", None, "2023-12-05", "2024-03-09"]
        ).as_unit("us"),
        "y": [1.0, 2.0, 3.0, 4.0, 5.0],
    }
)
CSV = CLEAN.to_csv(index=False)


def in_memory(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def read(folder, content, **reading):
    path = folder / "table"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, **reading)


SAVED = {
    "plain": CSV,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "pipes": CLEAN.to_csv(index=False, sep="|"),
    "spaces": CLEAN.to_csv(index=False, sep=" ", na_rep="NA").replace("\n", "  \n "),
    "German": CLEAN.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y").replace(
        "1234", "1.234"
    ),
    "thousands": CSV.replace("1234.5", '"1,234.5"'),
    "American dates": CLEAN.to_csv(index=False, date_format="%m/%d/%Y"),
    "named months": CLEAN.to_csv(index=False, date_format="%d %b %Y"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "Windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "padded": CLEAN.to_csv(index=False, sep=";").replace(";", " ; "),
    "titles": "Survey, spring\nUnits: cm,,,\n\n" + CSV,
    "units": CSV.replace("\n", "\ncm,,,kg\n", 1),
    "bracketed debts": CSV.replace("-0.25", "($0.25)"),
    "trailing minus": CSV.replace("-0.25", "0.25-"),
    "blank rows": CSV.replace("2.0\n", "2.0\n\n,,,\n") + ",,,\n",
    "trailing separators": CSV.replace("\n", ",\n"),
    "spelled gaps": CLEAN.to_csv(index=False, na_rep="N/A"),
    "a row of one unit": CSV.replace("\n", "\n$,-,-,-\n", 1),
    "units in the cells": CLEAN.assign(y=[f"{k} kg" for k in range(1, 6)]).to_csv(index=False),
    "two-digit years": CLEAN.to_csv(index=False, date_format="%m/%d/%y"),
    "long dates": CLEAN.to_csv(index=False, date_format="%A, %B %d, %Y 12:00 AM"),
    "minus signs": CSV.replace("-0.25", "\u22120.25"),
    "comments": "# Made by a logger, model 2\n# one,two,three,four\n" + CSV + "# end\n",
    "a total": CSV + "Total,,,15\n",
    "a source": CSV + "\nSource: the survey of 2024\n",
    "a padded source": CSV + ",,,\nSource: the survey of 2024,,,\n",
    "gzip": gzip.compress(CSV.encode()),
    "workbook": in_memory(lambda file: CLEAN.to_excel(file, index=False, startrow=2, startcol=1)),
    "Parquet": in_memory(CLEAN.to_parquet),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_clean_table(tmp_path, form):
    pd.testing.assert_frame_equal(read(tmp_path, SAVED[form]), CLEAN, check_exact=True)


@pytest.mark.parametrize(
    "content", ["1,2.5,3\n4,5,6\n", "2\n2\n1\t2.5\t3\t\n4\t5\t6\t\n", " 1   2.5  3\n 4   5    6\n"]
)
def test_a_file_without_a_header_loses_no_row(tmp_path, content):
    assert read(tmp_path, content).to_dict("list") == {"x0": [1, 4], "x1": [2.5, 5], "x2": [3, 6]}


@pytest.mark.parametrize(
    ("content", "words", "reading", "expected"),
    [
        ("a;b\n1,234;1\n5,678;2\n", "--decimal", {"decimal": ","}, 1.234),
        (
            "a,b\n01/02/2024,1\n03/04/2024,2\n",
            "--day-first",
            {"day_first": True},
            pd.Timestamp("2024-02-01"),
        ),
    ],
)
def test_an_ambiguous_file_asks_and_then_obeys(tmp_path, content, words, reading, expected):
    with pytest.raises(InputError, match=words):
        read(tmp_path, content)
    assert read(tmp_path, content, **reading).a[0] == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,b\n1,1\n\n2,2\noops,3\n4,4\n", "'a' holds numbers, but line 5 has 'oops'"),
        ("a,b\n1,1\n2,2\n3\n4,4\n", "line 4 has 1 cells"),
        ("a,a\n1,1\n", "two columns are named 'a'"),
        ('a,b\n1,ok\n3,"6 inch\n5,ok\n', "never closed"),
        ("id,a,b\nS1,low,low\nS2,1,2\nS3,3,4\nS4,3,4\n", "line 2 has 'low'"),
        ("a,b\n<0.1,n.d.\n1,2\n3,4\n3,4\n", "line 2 has '<0.1'"),
        ('a,b\n"1,234",1.5\n"3,45",2.5\n"4,567",3.5\n', "line 3 has '3,45'"),
        ('a,b\n"1,234",1\n"3,45",2\n"4,567",3\n', "--decimal"),
        ("a,b\n$5,1\n$6,2\n€7,3\n", "in \\$, but line 4 has '€7'"),
        ("a,b\n" + "".join(f"{k} kg,1\n" for k in range(20)) + "5 lb,1\n", "line 22 has '5 lb'"),
        ("a,b\n24-01-15,1\n24-02-20,2\n", "year first or last"),
        ("a,b\n15/03/35,1\n", "either century"),
        ("a,b\n1.2.10,1\n1.3.11,2\n", "a date or a version"),
        ("a,b\n2024-01-31,1\n2024-13-01,2\n2024-02-01,3\n", "line 3 has '2024-13-01'"),
        ("\n\n", "empty"),
        (b"PAR1 and no more", "damaged Parquet"),
    ],
)
def test_a_faulty_file_is_explained(tmp_path, content, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, content)


@given(
    cells=st.lists(st.sampled_from(["1", "-2.5", " 3 ", "1e3", "", "NA", "-", "4%", "nan", "+7"])),
    decimal=st.sampled_from(".,"),
)
def test_parsing_straight_to_floats_changes_nothing(tmp_path_factory, cells, decimal):
    rows = [f"{cell};{k}\n" for k, cell in enumerate(["0.5"] * 25 + cells)]
    content, folder = "".join(["a;b\n", *rows]).replace(".", decimal), tmp_path_factory.mktemp("t")
    with mock.patch.object(cell_parsing, "_cast", return_value=None):
        slow = read(folder, content)
    pd.testing.assert_frame_equal(read(folder, content), slow, check_exact=True)


def test_numbers_marked_as_categories_stay_as_written(tmp_path):
    table = read(tmp_path, "code,y\n007,1\n,\n7,2\n", categorical="code")
    assert table.to_dict("list") == {"code": ["007", "7"], "y": [1, 2]}


def test_other_encodings_can_be_named(tmp_path):
    assert list(read(tmp_path, "масса,y\n1,2\n".encode("cp1251"), encoding="cp1251")) == [
        "масса",
        "y",
    ]


def test_written_text_stays_text_in_a_spreadsheet():
    frame = pd.DataFrame({"=a": ["=1+1", "-", "-2.5", 'x,"y"', None]})
    assert to_csv(frame) == '\'=a\n\'=1+1\n-\n-2.5\n"x,""y"""\n""\n'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a,b\n1,2\nNA,NA\n,\n3,4\n", [1, np.nan, 3]),
        ("a\nNew York\nSan Jose\nLos Angeles\n", ["New York", "San Jose", "Los Angeles"]),
        ("a\n1,5\n2\n3,25\n", [1.5, 2, 3.25]),
        ("\ufeff  a   b\n  1   2\n  3   4\n", [1, 3]),
    ],
)
def test_no_row_is_lost_or_split(tmp_path, content, expected):
    assert read(tmp_path, content).a.tolist() == pytest.approx(expected, nan_ok=True)


def test_a_workbooks_true_numbers_keep_their_value_beside_decimal_commas(tmp_path):
    table = pd.DataFrame({"a": [1.125, 2.375], "b": ["1,5", "2,25"]})
    content = in_memory(lambda file: table.to_excel(file, index=False))
    assert read(tmp_path, content).to_dict("list") == {"a": [1.125, 2.375], "b": [1.5, 2.25]}


def test_parquet_keeps_long_ids_and_takes_lists_for_text(tmp_path):
    table = pa.table({"id": [1234567890123456789, None], "tags": [[1], [2, 3]]})
    frame = read(tmp_path, in_memory(lambda file: pq.write_table(table, file)))
    assert to_csv(frame) == "id,tags\n1234567890123456789,[1]\n,[2 3]\n"


@pytest.mark.parametrize("word", ["€", "€€", "ΔT", "≥65", "\u2212", "µm", "Ærø"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_text_is_read_as_written(tmp_path, word, encoding):
    word = word.encode(encoding, "replace").decode(encoding) + "x"
    table = read(tmp_path, f"{word},y\n{word},1\n".encode(encoding))
    assert table.to_dict("list") == {word: [word], "y": [1]}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("15/03/55", "1955-03-15"),
        ("15.03.24", "2024-03-15"),
        ("99-01-15", "1999-01-15"),
        ("15-Jan-24", "2024-01-15"),
        ("Sept. 3rd, 2024", "2024-09-03"),
        ("2024/1/5 3:04 pm", "2024-01-05 15:04"),
        ("2024-01-05 12:00 UTC+02:00", "2024-01-05 10:00"),
        ("2024-01-05T01:00:00.5-0530", "2024-01-05 06:30:00.5"),
        ("2024-01-05T12:00Z", "2024-01-05 12:00"),
        ("2024-03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
    ],
)
def test_dates(tmp_path, cell, expected):
    assert read(tmp_path, f'a,y\n"{cell}",1\n').a[0] == pd.Timestamp(expected)


def test_durations_and_times_of_day(tmp_path):
    table = read(tmp_path, 'a,y\n8:30,1\n36:00:01,2\n"1 day, 2:00:00",3\n3 days 00:00:00,4\n')
    assert table.a.dt.total_seconds().tolist() == [30_600, 129_601, 93_600, 259_200]


@pytest.mark.parametrize(
    "labels",
    [
        ["1st", "3rd", "3rd", "3rd"],
        ["10 mg", "20 mg", "placebo"],
        ["6 months", "1 year", "2 years"],
        ["EU", "NA", "APAC"],
        ["Male", "Total", "Female", "Total"],
    ],
)
def test_labels_stay_labels(tmp_path, labels):
    assert read(tmp_path, "a,y\n" + "".join(f"{x},1\n" for x in labels)).a.tolist() == labels


@pytest.mark.parametrize(
    ("content", "names"),
    [("# of rooms,y\n1,2\n3,4\n", ["# of rooms", "y"]), ("# log\n# t y\n1 2\n3 4\n", ["t", "y"])],
)
def test_a_header_may_start_with_a_hash(tmp_path, content, names):
    assert read(tmp_path, content).to_dict("split")["columns"] == names


def test_an_option_outranks_the_cells(tmp_path):
    with pytest.raises(InputError, match="line 2 has '1,5'"):
        read(tmp_path, "a;y\n1,5;1\n2,5;2\n", decimal=".")
    with pytest.raises(InputError, match="line 2 has '13/01/2024'"):
        read(tmp_path, "a,y\n13/01/2024,1\n", day_first=False)
    assert list(read(tmp_path, "a,b|y\n1,2|3\n", delimiter="|")) == ["a,b", "y"]


def test_unpacking_has_a_limit(tmp_path):
    with (
        mock.patch.object(text, "_ALWAYS_UNPACKED", 1000),
        pytest.raises(InputError, match="unpacks"),
    ):
        read(tmp_path, gzip.compress(b"0,0\n" * 100_000))


def test_accents_written_apart_are_composed(tmp_path):
    pd.testing.assert_frame_equal(read(tmp_path, unicodedata.normalize("NFD", CSV)), CLEAN)


def test_a_lone_column_of_quantities_is_not_split_at_its_spaces(tmp_path):
    assert read(tmp_path, "weight\n12 kg\n40 kg\n").to_dict("list") == {"weight": [12, 40]}


def test_a_sheet_of_notes_beside_the_table_needs_no_option(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Measured in May"]}).to_excel(book, sheet_name="a", index=False)
        CLEAN.to_excel(book, sheet_name="b", index=False)
    pd.testing.assert_frame_equal(read_table(path), CLEAN)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('v,y\n"$1,200.50",3\n $-   ,4\n', {"v": [1200.5, 0], "y": [3, 4]}),
        ("v;y\n1.200,50 €;3\n -   € ;4\n", {"v": [1200.5, 0], "y": [3, 4]}),
        ("v;y\nWAHR;3\nFALSCH;4\n", {"v": [1, 0], "y": [3, 4]}),
        ("v,y\nJan-21,3\nFeb-21,4\n", {"v": pd.date_range("2021", "2021-02", freq="MS").tolist()}),
        ("v,y\nN,1\nN,2\nN Total,3\nS,4\nS Total,4\nGrand Total,7\n", {"y": [1, 2, 4]}),
        ("v,y\nSkoda Total,1\nN,2\nS,4\n", {"y": [1, 2, 4]}),
        ("Sample,Input,,Output\nid,T,pH,y\n1,2,3,4\n5,6,7,8\n", {"pH": [3, 7], "y": [4, 8]}),
    ],
)
def test_what_spreadsheets_write(tmp_path, content, expected):
    assert read(tmp_path, content)[list(expected)].to_dict("list") == expected


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    table = pd.DataFrame({"region": list("NNNSS"), "day": [1, 2, 3, 1, 2], "y": range(5)})
    table.set_index(["region", "day"]).to_excel(path := tmp_path / "book.xlsx")
    assert read_table(path).to_dict("list") == table.to_dict("list")

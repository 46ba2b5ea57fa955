import contextlib
import csv
import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise import InputError
from foldwise.tables import build_design, read_table

NAMES = ["cost", "age", "rate", "town", "insured"]
ROWS = [
    [1250.5, 31, 12.5, "Zürich", "Yes"],
    [-980.25, 45, 7.0, "Köln", "No"],
    [1234567.0, None, 0.125, "São Paulo", "Yes"],
    [15.75, 52, 3.5, "Köln", "No"],
    [22000.0, 28, 40.0, None, "Yes"],
    [640.0, 60, 9.25, "Zürich", "No"],
]
CLEAN = pl.DataFrame(ROWS, schema=NAMES, orient="row")


def text(delimiter=",", names=NAMES, gap="", quoting=csv.QUOTE_MINIMAL, **formats):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator="\n", quoting=quoting)
    writer.writerow(names)
    for row in ROWS:
        cells = zip(NAMES, row, strict=True)
        writer.writerow(gap if cell is None else formats.get(n, str)(cell) for n, cell in cells)
    return out.getvalue()


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def each_line(template):
    lines = text().splitlines()
    return "".join(template.format(line, row=row or "") + "\n" for row, line in enumerate(lines))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


FORMS = {
    "clean": text(),
    "tabs": text("\t"),
    "pipes": text("|"),
    "semicolons and decimal commas": text(";", cost=german, rate=german),
    "quoted decimal commas": text(cost=german, rate=german),
    "byte-order mark": text().encode("utf-8-sig"),
    "utf-16": text("\t").encode("utf-16"),
    "windows-1252": text(cost="€{}".format).encode("cp1252"),
    "crlf": text().replace("\n", "\r\n"),
    "cr": text().replace("\n", "\r"),
    "no last line end": text().rstrip(),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "spaces around quotes": text(quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "title": "Claims, 2024\n\n" + text(),
    "padded title": "Claims;;;;\n;;;;\n" + text(";"),
    "title of several cells": "Exported,by,Finance\n" + text(),
    "title of two lines": '"Claims\n2024",,,,\n' + text(),
    "separator line": "sep=;\n" + text(";"),
    "underlined names": text().replace("\n", "\n---,---,---,---,---\n", 1),
    "empty rows": text().replace("\n", "\n\n,,,,\n  \n"),
    "empty columns": each_line(",{},,"),
    "separator after each row": text().replace("\n", ",\n").replace(",\n", "\n", 1),
    "stray spaces": each_line(" {} ").replace(",", " , "),
    "total": text() + "Total,216,72.375,,\n",
    "remark": text() + "\nSource: our own records\n",
    "yes and no in any case": text().replace("Yes", "YES", 1).replace("No", "no", 1),
    **{f"gap as {gap}": text(gap=gap) for gap in ["NA", "N/A", "NaN", "null", "#N/A", ".", "?"]},
    "dash for a number": text().replace(",,0.125", ",-,0.125"),
    "thousands": text(cost="{:,}".format),
    "thousands by space": text(cost=lambda cost: f"{cost:,}".replace(",", "\N{NO-BREAK SPACE}")),
    "thousands by apostrophe": text(cost=lambda cost: f"{cost:,}".replace(",", "'")),
    "accounting": text(cost=lambda cost: f"${cost:,}" if cost > 0 else f"(${-cost:,})"),
    "euros": text(";", cost=lambda cost: f"{german(cost)} €", rate=german),
    "percent": text(rate="{}%".format),
    "exponents": text(cost="{:.8E}".format),
    "pandas index": each_line("{row},{}"),
    "pandas index read back": "Unnamed: 0" + each_line("{row},{}"),
    "write.csv row names": each_line('"{row}",{}'),
    "write.table row names": each_line("{row},{}")[1:].replace(",", "\t"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_messy_file_equals_the_clean_one(read, form):
    assert read(FORMS[form]).frame.to_dicts() == CLEAN.to_dicts()


def test_names_match_in_any_case(read):
    table = read(text(names=[name.upper() for name in NAMES]))
    np.testing.assert_array_equal(
        build_design(table, "cost").X, build_design(read(text()), "cost").X
    )


def test_a_code_for_missing_matches_however_it_is_written(read):
    content = text(";", gap="-200", cost=german, rate=german).replace(";-200;0", ";-200,0;0")
    assert read(content, na=["-200"]).frame.to_dicts() == CLEAN.to_dicts()


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text().encode("utf-16"))))
    assert read_table("-").frame.equals(CLEAN)


def test_parquet_loses_its_pandas_index(tmp_path):
    CLEAN.to_pandas().set_axis([9, 4, 7, 1, 0, 3]).to_parquet(tmp_path / "data.parquet")
    assert read_table(tmp_path / "data.parquet").frame.to_dicts() == CLEAN.to_dicts()


def test_a_workbook_keeps_every_digit_and_knows_its_rows(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Cover").write(0, 0, "Prepared for the board")
        sheet = book.add_worksheet("Claims")
        for number, row in enumerate([["Claims"], [], NAMES, *ROWS]):
            sheet.write_row(number + 2, 1, row)
        sheet = book.add_worksheet("Small")
        sheet.write_column(0, 0, ["x", 1.234567891234e-12, "NA", 1 / 3])
    table = read_table(path)
    assert table.frame.to_dicts() == CLEAN.to_dicts()
    assert table.place(0) == "row 6 of sheet 'Claims' of book.xlsx"
    for sheet in ("small", 3):
        assert read_table(path, sheet=sheet).frame["x"].to_list() == [
            1.234567891234e-12,
            None,
            1 / 3,
        ]
    with pytest.raises(InputError, match="Did you mean 'Claims'"):
        read_table(path, sheet="Claim")


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_name_categories_but_leave_a_scale_alone(tmp_path, suffix):
    path = tmp_path / f"survey.{suffix}"
    frame = pd.DataFrame({"dose": [2, 1, 2, 3], "mood": [1, 3, 5, 4]})
    labels = {"dose": {1: "low", 2: "mid", 3: "high"}, "mood": {1: "bad", 5: "good"}}
    getattr(pyreadstat, f"write_{suffix}")(frame, str(path), variable_value_labels=labels)
    design = build_design(read_table(path))
    assert design.encoding.feature_names == ["dose[low]", "dose[mid]", "dose[high]", "mood"]
    assert design.X.tolist() == [[0, 1, 0, 1], [1, 0, 0, 3], [0, 1, 0, 5], [0, 0, 1, 4]]


def test_declared_missing_values_are_gaps(tmp_path):
    frame = pd.DataFrame({"age": [30.0, 999.0, 41.0]})
    pyreadstat.write_sav(frame, str(tmp_path / "a.sav"), missing_ranges={"age": [999]})
    assert read_table(tmp_path / "a.sav").frame["age"].to_list() == [30, None, 41]


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"age": [30.5, None]}), str(tmp_path / "a.xpt"))
    assert read_table(tmp_path / "a.xpt").frame["age"].to_list() == [30.5, None]


def test_inch_marks_are_not_quotes(read):
    table = read('y,size\n1,5" nail\n2,bolt\n3,6" nail\n')
    assert table.frame["size"].to_list() == ['5" nail', "bolt", '6" nail']


def test_an_ambiguous_mark_is_settled_by_the_file_or_the_user(read):
    content = "y;x\n1;1,250\n2;3,500\n"
    with pytest.raises(InputError, match=r"'1,250' on line 2 .* 1250 or 1.25.*--decimal"):
        read(content)
    assert read(content, decimal=",").frame["x"].to_list() == [1.25, 3.5]
    assert read(content, decimal=".").frame["x"].to_list() == [1250, 3500]
    assert read("y;x\n0,5;1.250\n2;3.500\n").frame["x"].to_list() == [1250, 3500]
    assert read("y,x\n1,1.250\n2,3.500\n").frame["x"].to_list() == [1.25, 3.5]


def test_a_stray_word_names_its_line_but_only_if_the_column_is_used(read):
    table = read("Title\n\n" + text().replace("Köln", '"Kö\nln"', 1).replace(",52,", ",5z,"))
    with pytest.raises(InputError, match=r"'age' holds numbers, but line 8 of data.csv has '5z'"):
        build_design(table, "cost")
    assert build_design(table, "cost", drop=["age"]).X.shape[0] == 6


def test_long_identifiers_stay_distinct(read):
    table = read("y,key\n1,123456789012345678901\n2,123456789012345678902\n")
    assert table.frame["key"].n_unique() == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "2 columns are named 'a'"),
        ("5.1,3.5,1.4,3.5\n4.9,3.0,1.4,0.2\n", "Add a row of column names"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "3 cells on line 3"),
        ('a,b\n1,2\n3,"x\n6,7\n', "line 3 .* Close its quotes"),
        pytest.param("a,b\n" + "1,2\n" * 300 + '3,"', "line 302 .* Close", id="lone quote"),
        ("y;x\n0,5;913\n1;1,360\n2;1,292\n3;1,402\n", "'1,360' on line 3"),
        ('y,x\n"1,2",1.250\n"2,3",3.500\n', "'1.250' on line 2"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81", "not text"),
        (b"PK\x03\x04broken", "as an Excel workbook"),
        (b"PAR1\0broken", "as Parquet"),
    ],
)
def test_an_unusable_file_gets_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_file_that_is_not_there(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent\.csv"):
        read_table(tmp_path / "absent.csv")


CELLS = ["1", "2.5", "1,5", "1.234", "007", "1e400", "NA", "", " ", '"', "yes", "T", "$5", "(3)"]
CELLS += ["-", "Total", "é", "\r", "2020-01-01", "9" * 25, "sNaN", "\t", ";", "^a$"]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=3), max_size=5))
def test_any_cells_give_a_design_or_an_input_error(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text("\n".join(map(",".join, [["y", "a", "b"], *rows])), encoding="utf-8")
    with contextlib.suppress(InputError):
        design = build_design(read_table(path), "y")
        assert design.X.shape == (len(design.targets[0]), len(design.encoding.feature_names))
        assert not np.isinf(design.X).any()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["é", "€5x", "°C"])
def test_one_accent_among_many_numbers(read, encoding, word):
    content = "y,a\n" + "1.5,22\n" * 50 + f"2,{word}\n"
    assert read(content.encode(encoding)).frame["a"][-1] == word


def test_the_old_excel_format():
    design = build_design(read_table(Path(__file__).parent / "reference/claims.xls"))
    assert design.encoding.feature_names == ["cost", "town[Zürich]", "ok[TRUE]"]
    assert design.X.tolist() == [[1250.5, 1, 1], [1 / 3, 0, 0]]
    assert design.left_out == {"when": "dates or times"}


def test_a_lone_column_with_decimal_commas_is_not_two(read):
    assert read("x\n2,9\n\n3,1\n4\n").frame["x"].to_list() == [2.9, None, 3.1, 4]


def test_counts_with_an_open_end_are_categories(read):
    design = build_design(read("y,children\n1,0\n2,1\n3,2+\n4,0\n"), "y")
    assert design.encoding.feature_names == ["children[0]", "children[1]", "children[2+]"]


@pytest.mark.parametrize(
    ("cell", "value"), [("NA", None), ("2.5", 2.5), ('"1,200"', 1200), ("7 ", 7)]
)
def test_a_late_cell_can_differ_from_all_before_it(read, cell, value):
    content = "y,x\n" + "0.5,3\n" * 500 + "0.5,{}\n"
    assert read(content.format(cell)).frame["x"][-2:].to_list() == [3, value]
    with pytest.raises(InputError, match=r"line 502 of data\.csv has '3 kg'"):
        build_design(read(content.format("3 kg")), "y")

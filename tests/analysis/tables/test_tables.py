import io
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.tables import read_table

COLUMNS = {"exam": ["exam id"], "reference": []}


def workbook(*sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def references(content, **limits):
    content = content.encode() if isinstance(content, str) else content
    return read_table(content, COLUMNS, **limits).decimals("reference").tolist()


SEMICOLONS = "Exam_ID;Reference (M/mL);Note\r\n1;12,5;Müller\r\n2;1,234;\r\n"
FORMS = {
    "plain": b"exam,reference,note\n1,12.5,M\xc3\xbcller\n2,1.234,\n",
    "excel": SEMICOLONS.encode("utf-8-sig"),
    "windows": f"sep=;\r\n{SEMICOLONS};;\r\n".encode("cp1252"),
    "unicode text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "titled": f"Calibration, May\n\n{SEMICOLONS}".replace("\r\n", "\r\n\r\n").encode(),
    "quoted": 'NOTE, "reference", exam\rMüller ,"12,5",1.0\r,"1,234",2'.encode(),
    "joined": b"exam,reference,note\n1,12.5,M\xc3\xbcller\nexam,reference,note\n2,1.234\n",
    "xlsx": workbook(
        [["Read me"]],
        [["May"], [], ["Exam", "REFERENCE", "note"], [1, "12,5", "Müller"], [], [2, 1.234]],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_cells(form, tmp_path):
    (tmp_path / "table").write_bytes(FORMS[form])
    table = read_table(tmp_path / "table", COLUMNS, ["note", "absent"])
    assert table.whole_numbers("exam").tolist() == [1, 2]
    assert table.decimals("reference").tolist() == [12.5, 1.234]
    assert table.texts("note", allow_empty=True) == ["Müller", ""]
    assert ("note" in table, "absent" in table, len(table)) == (True, False, 2)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "2,5"], [1234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234", "0.500"], [1.234, 0.5]),
        (["1 234,5", "1'234.5", "−2", "1,5E+03"], [1234.5, 1234.5, -2, 1500]),
    ],
)
def test_a_columns_other_cells_settle_its_decimal_mark(cells, values):
    assert references("exam;reference\n" + "\n".join(f"1;{cell}" for cell in cells)) == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title\nexam,Reference\n\n1,2\n2,<2", "row 5, column Reference: '<2' is not a number"),
        ("exam,reference\n1,", "row 2, column reference: the cell is empty"),
        ("exam,reference\n1,nan", "not a number"),
        ("exam,reference\n1,1_0", "not a number"),
        ("exam;reference\n1;1e999", "not a number"),
        ("exam;reference\n1;1,234\n2;15", "may mean 1.234 or 1234"),
        ("exam,reference,\n1,12,5", "row 2: more cells than the header"),
        ("exam,reference\n1,2\nMean,2", "row 3: 'Mean' is a summary"),
        ('exam,reference,note\n1,2,"a\n2,3,b\n', "row 2: a quote"),
        ("exam,reference,Reference\n1,2,3", "more than one column"),
        ("exam;value\n1;2", "columns exam, reference; found 'exam, value'"),
        ("exam,reference\n", "no rows"),
        ("", "empty"),
        (b"\xd0\xcf\x11\xe0\0\0", "save it as CSV or xlsx"),
        (FORMS["xlsx"][:900], "damaged"),
        (workbook([["exam", "reference"], [1, date(2026, 5, 12)]]), "row 2, column reference"),
        (workbook([["exam", "reference"], [1, "=1+1"]]), "row 2, column reference"),
        (workbook(*[[["exam", "reference"], [1, 2]]] * 2), "both have these columns"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_what_is_wrong_is_named(content, message):
    with pytest.raises(InputError, match=message):
        references(content)


def test_a_fraction_is_no_whole_number_and_an_allowed_gap_is_nan():
    table = read_table(b"exam,reference\n1,\n2.5,3", COLUMNS)
    assert np.isnan(table.decimals("reference", allow_empty=True)).tolist() == [True, False]
    with pytest.raises(InputError, match=r"row 3, column exam: '2\.5' is not a whole number"):
        table.whole_numbers("exam")


def test_limits():
    content = "exam,reference\n" + "1,2\n" * 3 + ",\n"
    assert len(references(content, max_rows=3)) == 3
    with pytest.raises(InputError, match="limit of 2 rows"):
        references(content, max_rows=2)
    with pytest.raises(InputError, match="over the limit"):
        references(content, max_bytes=10)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(61_000_000))
    with pytest.raises(InputError, match="too large"):
        references(packed.getvalue())


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(FORMS.values())), st.integers(0, 5000), st.binary(max_size=6))
def test_any_damage_gives_finite_numbers_or_one_line(content, place, inserted):
    place %= len(content)
    try:
        assert np.isfinite(references(content[:place] + inserted + content[place + 1 :])).all()
    except InputError as error:
        assert "\n" not in str(error)

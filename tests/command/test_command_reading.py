"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import leapwise as lw
from command_runner import refusal, result, run

CLEAN = """y,area,kind,age
10.5,1200,None,3
12.25,1500.5,Brick,10
9.75,980,Stone,25
15.5,2100,Brick,1
11,1340,None,12
8.5,870.25,Stone,40
14.75,1990,None,-2
13,1720,Brick,8
10,1105,Stone,17
"""
HEADER, BODY = CLEAN.split("\n", 1)
ROWS = [line.split(",") for line in BODY.splitlines()]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
NAMES = ("--names", "y,area,kind,age")

X = [[1, float(area), kind == "None", kind == "Stone", float(age)] for _, area, kind, age in ROWS]
COEFS = np.linalg.lstsq(np.array(X), [float(row[0]) for row in ROWS], rcond=None)[0]


def each_line(change, text=CLEAN):
    return "".join(change(i, line) + "\n" for i, line in enumerate(text.splitlines()))


def save(tmp_path, content, name="t.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def check(path, *options):
    found = result(path, "-r", "y", "--search", "ols", *options)
    assert [row["coef"] for row in found["model"]["coefficients"]] == pytest.approx(COEFS)
    return found["data"]


R_TABLE = each_line(lambda i, t: f'"{i}" ' * (i > 0) + t, CLEAN.replace(",", " "))
NUMPY_TABLE = "# " + CLEAN.replace(",", " ")

SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": each_line(lambda _, line: "".join(f"{c:>9}" for c in line.split(","))),
    "decimal commas": GERMAN,
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": each_line(lambda _, t: '"' + t.replace(";", '","') + '"', GERMAN),
    "thousands": re.sub(r",(\d)(\d{3}[.\d]*),", r',"\1,\2",', CLEAN),
    "german thousands": re.sub(r";(\d)(\d{3})", r";\1.\2", GERMAN),
    "currency": each_line(lambda i, line: "$" * (i > 0) + line),
    "minus sign": CLEAN.replace("-2", "−2"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n11,", "\n\n,,,\n  \n11,") + ",,,\n\n",
    "title": "Houses sold, by kind\n\n" + CLEAN,
    "title of four words": "Houses sold in 2020\n" + CLEAN.replace(",", "\t"),
    "title as wide as the table": "Houses, flats, sheds, barns\n" + CLEAN,
    "capitals": HEADER.upper() + "\n" + BODY,
    "padded title": "Houses;;;\nExported;2020;;\n;;;\n" + GERMAN,
    "comment above the header": "# from the survey\n" + CLEAN,
    "title with a year": "Houses, flats, sheds, 2020\n" + CLEAN,
    "line break in a cell": each_line(lambda i, t: t + (f',"house\n\n{i}"' if i else ",id")),
    "totals": CLEAN + "105.25,12805.75,Total,114\n",
    "unlabelled totals": CLEAN + "105.25,12805.75,,114\n",
    "spaces": CLEAN.replace(",", " , "),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty first column": each_line(lambda _, line: "," + line),
    "pandas index": each_line(lambda i, line: f"{i or ''},{line}"),
    "identifiers": each_line(lambda i, line: f"{line},{f'house {i}' if i else 'id'}"),
    "dates": each_line(lambda i, line: f"{line},{f'2020-01-0{i % 3 + 1}' if i else 'day'}"),
}


@pytest.mark.parametrize("form", SAME)
def test_same_as_the_clean_file(tmp_path, form):
    check(save(tmp_path, SAME[form]))


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (BODY.replace(",", "  "), NAMES),
        (BODY.replace(",", " ").replace(".", ","), ("--names", "y area kind age")),
        ("Title\nA,B,C,D\n" + BODY, NAMES),
        (R_TABLE, ("--names", ",y,area,kind,age")),
        (NUMPY_TABLE, NAMES),
        ("y,b,c,d\n" + CLEAN, ("--header", "2")),
        (CLEAN.replace(",", "~"), ("--separator", "~")),
        (CLEAN.replace("kind", "Größe").encode("cp1252"), ("--encoding", "cp1252")),
        (CLEAN.encode("utf-16"), ("--encoding", "utf-16")),
        (CLEAN + "9,?,None,3\n9,1,None,-999\n", ("--na", "?", "--na", "-999", "--missing", "drop")),
        (CLEAN.replace("None", "NA"), ("--na", "")),
        (each_line(lambda i, line: f"{line},{i % 4 or 'junk'}"), ("--exclude", "junk")),
    ],
)
def test_options_for_reading(tmp_path, content, options):
    check(save(tmp_path, content), *options)


AMBIGUOUS = {
    "--encoding": CLEAN.replace("kind", "Größe").encode("cp1252"),
    "give --names": BODY,
    "'?' on line 3": CLEAN.replace("1500.5", "?"),
    "'kg' on line 2": HEADER + "\nkg,m2,,years\n" + BODY,
    "line 4 has 3 fields": CLEAN.replace("980,", ""),
    "line 4 has 5 fields": CLEAN.replace("980,", "980,5,"),
    "line 3 has 3 fields": CLEAN.replace("Brick,10", '"Brick,10'),
    "'Brick' on line 3 and 'brick' on line 5": CLEAN.replace("Brick,1\n", "brick,1\n"),
    "with a unit": each_line(lambda i, line: line + " years" * (i > 0)),
    "one decimal mark": CLEAN.replace("9.75", '"9,75"'),
    "'1.200' on line 2": "y;x\n1;1.200\n2;950\n4;1.300\n3;7\n",
    "'1,200' on line 2": 'y,x\n1,"1,200"\n2,950\n4,"1,300"\n3,7\n',
    "several columns are named 'y'": CLEAN.replace("age", "y"),
    "--missing drop": CLEAN.replace("980", ""),
    "'y' on line 6": CLEAN.replace("\n11,", f"\n{HEADER}\n11,"),
    "line 2 has 5 fields, but there are 4 names": R_TABLE,
    "no line above line 2 names the 4 columns": NUMPY_TABLE,
    "line 6 has 1 field, but there are 4 names": CLEAN.replace("\n11,", "\n# second half\n11,"),
    "delete it if it is a note": CLEAN + "Source: the survey\n",
    "'Source: the survey' on line 11": CLEAN + "Source: the survey,,,\n",
    "line 9 cannot be read; is a quote left open": CLEAN.replace("Brick,8", 'Brick,"8'),
    "no rows": HEADER,
    "empty": "\n",
}


@pytest.mark.parametrize("cause", AMBIGUOUS)
def test_a_message_names_the_cause(tmp_path, cause):
    assert cause in refusal(save(tmp_path, AMBIGUOUS[cause]), "-r", "y")


def test_a_row_that_starts_with_a_hash_is_a_row(tmp_path):
    check(save(tmp_path, each_line(lambda i, line: f"#{i},{line}" if i else f"id,{line},")))


@pytest.mark.parametrize("label", ["Total", ""])
def test_totals_above_a_note_are_not_a_row(tmp_path, label):
    named = each_line(lambda i, line: f"{f'house {i}' if i else 'id'},{line}")
    path = save(tmp_path, f"{named}{label},105.25,12805.75,,114\nSource: the survey,,,,\n")
    assert "skipped line 11" in check(path)["form"]


@pytest.mark.parametrize(("mark", "slope"), [(".", 1), (",", 1e-3)])
def test_decimal_resolves_an_ambiguous_mark(tmp_path, mark, slope):
    path = save(tmp_path, "y;x\n1;1.000\n2;2.000\n4;4.000\n3;3.000\n")
    model = result(path, "-r", "y", "--decimal", mark)["model"]
    assert model["coefficients"][1]["coef"] == pytest.approx(slope)


def test_other_formats(tmp_path):
    frame = pd.read_csv(save(tmp_path, CLEAN), keep_default_na=False)
    check(save(tmp_path, gzip.compress(CLEAN.encode()), "t.csv.gz"))
    frame.astype({"kind": "category"}).to_parquet(tmp_path / "t.parquet")
    check(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.XLSX", engine="openpyxl") as book:
        pd.DataFrame({"notes": ["exported", 2020]}).to_excel(book, sheet_name="cover", index=False)
        frame.to_excel(book, sheet_name="houses", startrow=3, startcol=2)
        book.sheets["houses"]["A1"] = "Houses sold"
        frame.head(5).to_excel(book, sheet_name="some", index=False)
    assert "skipped line 1" in check(tmp_path / "t.XLSX")["form"]
    assert result(tmp_path / "t.XLSX", "-f", "y ~ age", "--sheet", "some")["data"]["rows"] == 5
    assert "did you mean 'houses'" in refusal(tmp_path / "t.XLSX", "-r", "y", "--sheet", "house")


@pytest.mark.parametrize(
    "name", ["t.xlsx", "t.parquet", "t.csv.gz", "t.dta", "t.sas7bdat", "t.xpt", "t.sav"]
)
def test_a_damaged_file(tmp_path, name):
    assert "cannot read" in refusal(save(tmp_path, CLEAN, name), "-r", "y")


def test_stata_sas_and_spss(tmp_path):
    frame = pd.read_csv(save(tmp_path, CLEAN), keep_default_na=False).astype({"kind": object})
    frame.astype({"kind": "category"}).to_stata(tmp_path / "t.dta", write_index=False)
    pyreadstat.write_sav(frame, tmp_path / "t.sav")
    pyreadstat.write_xport(frame.assign(zero=0.0), tmp_path / "t.xpt", file_format_version=5)
    check(tmp_path / "t.dta")
    check(tmp_path / "t.sav")
    check(tmp_path / "t.xpt", "--exclude", "zero")
    assert "zero weights" in refusal(tmp_path / "t.xpt", "-r", "y", "--weights", "zero")


def test_a_label_on_one_value_does_not_make_a_factor(tmp_path):
    frame = pd.read_csv(save(tmp_path, CLEAN + "9,1,None,99\n"), keep_default_na=False)
    path = tmp_path / "t.dta"
    frame.to_stata(path, write_index=False, value_labels={"age": {99: "refused"}})
    assert "'refused' on line 10" in refusal(path, "-r", "y")
    check(path, "--na", "refused", "--missing", "drop")


@pytest.mark.parametrize(
    ("x", "z", "options", "slope"),
    [
        ([862, "1.687", "2.000", 950], [1, 2, 2, 1], ("--decimal", ","), 1),
        ([862, "1.687", "2.000", 950], ["1,5", 2.125, 2, 1], (), 1),
        ([0.862, "1.687", "2.000", 0.95], ["1.5", 2, 2, 1], (), 1000),
        ([0.862, 1.687, 2, "0,95"], [1, 2, 2, 1], (), 1000),
        ([0.862, 1.687, 2, 0.95], ["1.500", 2, 2, 1], ("--exclude", "z"), 1000),
        ([862, "1.687", "2.000", 950], [1.5, 2, 2, 1], (), None),
    ],
)
def test_text_in_a_workbook_follows_the_decimal_mark_but_numbers_do_not(
    tmp_path, x, z, options, slope
):
    path = tmp_path / "t.xlsx"
    pd.DataFrame({"y": [862, 1687, 2000, 950], "x": x, "z": z}).to_excel(path, index=False)
    if slope is None:
        assert "'1.687' on line 3" in refusal(path, "-f", "y ~ x")
    else:
        model = result(path, "-r", "y", "--search", "ols", *options)["model"]
        assert model["coefficients"][1]["coef"] == pytest.approx(slope)


def test_every_digit_is_read_after_leading_zeros(tmp_path):
    padded = [f"{y},{float(area):023.2f},{kind},{age}\n" for y, area, kind, age in ROWS]
    check(save(tmp_path, HEADER + "\n" + "".join(padded)))


@pytest.mark.parametrize(
    "names",
    [[" y", " a ", "b  b"], ["y", "cafe\u0301", "a\xa0b"], ["y", "a", "a "], ["y", "0", "1"]],
)
@pytest.mark.parametrize("levels", [["p  q", "r ", "s"], ["01", "02", "03"], ["TRUE", "FALSE"]])
def test_a_model_crosses_between_the_library_and_the_command(tmp_path, names, levels):
    values = np.random.default_rng(0).normal(size=(30, 3))
    path, ours, its = (tmp_path / name for name in ("t.csv", "ours.json", "its.json"))
    pd.DataFrame(values, columns=names).assign(g=np.resize(levels, 30)).to_csv(path, index=False)
    frame = pd.read_csv(path)
    model = lw.ols(frame.astype({"g": "category"}), names[0])
    model.save(ours)
    result(path, "-r", names[0], "--factor", "g", "--search", "ols", "--save", its)
    assert lw.load_model(its).predict(frame) == pytest.approx(model.predict(frame))
    found = result("--model", ours, "--predict", path)["predictions"]
    assert [row["fit"] for row in found] == pytest.approx(model.predict(frame))


def test_it_says_how_it_read_each_column(tmp_path):
    path = save(tmp_path, "Title\n" + SAME["identifiers"] + ",900,None,4,last\n")
    assert run(path, "-r", "y", "--factor", "age").out.split("\n\n")[0].splitlines()[-3:] == [
        "Numbers: y (1 missing), area",
        "Factors: kind (Brick, None, Stone), age (-2, 1, 3, 4 and 6 more)",
        "Left out: id (different text in every row)",
    ]


def test_none_stays_a_level_in_ames(tmp_path, ames):
    ames[["Sale_Price", "Mas_Vnr_Type"]].to_csv(tmp_path / "ames.csv", index=False)
    found = result(tmp_path / "ames.csv", "-r", "Sale_Price")
    assert found["model"]["n"] == 2930
    assert "None" in found["data"]["columns"][1]["levels"]

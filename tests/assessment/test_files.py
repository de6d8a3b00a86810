"""Data files as people save them."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import regsim as rs
from regsim.views.assessments import assessment_view

RATES = {"null": 0.5, "alternative": 0.7}
ARMS = {"outcome": "cured", "arm": "arm", "treated": "médicament"}
TRIAL = """id,arm,cured,change
1,médicament,1,1.5
2,placebo,0,-0.25
3,médicament,1,2
4,placebo,1,0.5
5,médicament,0,0.125
6,placebo,0,-1
"""


def outcomes_as(yes, no):
    return TRIAL.replace(",1,", f",{yes},").replace(",0,", f",{no},")


FORMS = {
    "plain": TRIAL,
    "semicolons and decimal commas": TRIAL.replace(",", ";").replace(".", ","),
    "semicolons and decimal points": TRIAL.replace(",", ";"),
    "tabs": TRIAL.replace(",", "\t"),
    "quoted decimal commas": "".join(
        ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(",")) + "\n"
        for line in TRIAL.splitlines()
    ),
    "a title": "Our trial, by arm\nExported 1 May\n\n" + TRIAL,
    "Excel's hint": "sep=;\n" + TRIAL.replace(",", ";"),
    "empty rows": "\n" + TRIAL.replace("\n3", "\n\n,,,\n  \n3") + ",,,\n\n",
    "trailing separators": TRIAL.replace("\n", ",\n").replace("change,", "change"),
    "stray spaces": TRIAL.replace(",", " , ").replace("4 , placebo", "4 , placebo\u00a0"),
    "letter case": TRIAL.upper().replace("4,PLACEBO", "4,Placebo"),
    "a Mac's accents": TRIAL.replace("é", "e\u0301", 1),
    "minus signs": TRIAL.replace("-", "−"),
    "yes and no": outcomes_as("Yes", "no"),
    "TRUE and FALSE": outcomes_as("TRUE", "FALSE"),
    "1.0 and 0.0": outcomes_as("1.0", "0.0"),
    "Windows line ends": TRIAL.replace("\n", "\r\n"),
    "trailing separators far down": TRIAL.replace("\n6", "\n" * 60 + "6").rstrip() + ",,, ,\n",
    "a Mac's line ends": TRIAL.replace("\n", "\r"),
    "a note of two lines": TRIAL.replace("change", "change,note").replace(
        "1.5", '1.5,"sick, then\nbetter, mostly, they say"'
    ),
    "inches": TRIAL.replace("change", "change,height").replace(".5\n", ".5,5'11\"\n"),
    "no last line end": TRIAL.rstrip(),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "my data.csv").write_bytes(text.encode(encoding))
        return tmp_path / "my data.csv"

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


def check_is_the_trial(file):
    counted = rs.assess(file, RATES, **ARMS)
    assert counted.arms == [{"n": 3, "successes": 2}, {"n": 3, "successes": 1}]
    measured = rs.assess(file, **ARMS | {"outcome": "change"})
    assert [arm["mean"] for arm in measured.arms] == pytest.approx([3.625 / 3, -0.25])
    assert counted.left_out == measured.left_out == {}


@pytest.mark.parametrize("form", FORMS)
def test_a_csv_file_in_any_form(saved, form):
    check_is_the_trial(saved(FORMS[form]))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_file_in_any_encoding(saved, encoding):
    check_is_the_trial(saved(TRIAL, encoding))


@pytest.mark.parametrize("text", ["x\n−1,5\n−2\n", "x\n-1.5\n-2\n\n\n", "Hours, all\nx\n-1,5\n-2"])
def test_a_lone_column(saved, text):
    found = rs.assess(saved(text), outcome="x")
    assert (found.arms, found.left_out) == ([{"n": 2, "mean": -1.75}], {})


def test_a_gap_in_a_lone_column_is_a_missing_value(saved):
    found = rs.assess(saved("x\n1\n\n4\nNA\n\n"), outcome="x")
    assert (found.n, found.left_out) == (2, {"no outcome": 2})


def test_a_workbook_with_a_cover_sheet_a_title_and_typed_cells(workbook, saved):
    rows = [
        [None, row.id, f"{row.arm.title()} ", bool(row.cured), row.change]
        for row in pd.read_csv(saved(TRIAL)).itertuples()
    ]
    rows[0][-1] = "1,5"
    data = [["Our trial"], [], [None, "ID", "Arm", " Cured", "CHANGE"], *rows[:2], [], *rows[2:]]
    check_is_the_trial(workbook(Notes=[["Read me"]], Data=data))


def test_sheets_that_both_fit_need_a_choice(workbook):
    file = workbook(May=[["x"], [1], [2]], June=[[], ["x"], [5], [7], ["?"]])
    with pytest.raises(rs.InputError, match="May, June all have these columns"):
        rs.assess(file, outcome="x")
    assert rs.assess(file, outcome="x", sheet="may").estimate.value == 1.5
    with pytest.raises(rs.InputError, match=r"x, row 5: '\?' is not a number"):
        rs.assess(file, outcome="x", sheet="June")
    with pytest.raises(rs.InputError, match="did you mean 'June'"):
        rs.assess(file, outcome="x", sheet="Jun")


def test_a_file_that_is_not_a_workbook(tmp_path):
    (tmp_path / "data.xlsx").write_text(TRIAL, encoding="utf-8")
    with pytest.raises(rs.InputError, match=r"cannot read .* as a workbook"):
        rs.assess(tmp_path / "data.xlsx", outcome="change")


@pytest.mark.parametrize("read", [lambda file: file, pd.read_csv], ids=["file", "DataFrame"])
def test_rows_left_out_are_counted_and_shown(saved, read):
    more = "7,placebo,,1\n8,médicament,NA,1\n9,,1,1\n10,,,\n11,surgery,1,1\n"
    found = rs.assess(read(saved(TRIAL + more)), RATES, **ARMS, control="Placebo")
    assert found.n == 6
    assert found.left_out == {"no outcome": 2, "no arm": 2, "another arm": 1}
    assert "Left out: 2 rows with no outcome." in assessment_view(found)[0].sentences


@pytest.mark.parametrize(
    ("labels", "event", "successes"),
    [
        (("alive", "dead"), "Alive", 3),
        (("1", "2"), 1, 3),
        (("Y", "N"), "no", 3),
        (("a", "a"), "a", 6),
    ],
)
def test_event_names_the_outcome_to_count(saved, labels, event, successes):
    found = rs.assess(saved(outcomes_as(*labels)), RATES, outcome="cured", event=event)
    assert found.arms == [{"n": 6, "successes": successes}]


@pytest.mark.parametrize("size", ["1200", '"1,200"', "1.200", "1 200", "1200.0", "1.2E3"])
def test_a_count_in_any_form(saved, size):
    found = rs.assess(saved(f"k,n\n600,{size}\n3,\n"), RATES, counts=["k", "n"])
    assert (found.n, found.left_out) == (1200, {"a missing count": 1})


def test_a_fraction_in_a_dataframe_is_not_a_count_of_thousands():
    with pytest.raises(rs.InputError, match=r"n, row 0: 1\.125 is not a count"):
        rs.assess(pd.DataFrame({"successes": [1], "n": [1.125]}), RATES)


SERIES = {"endpoint": RATES, "counts": ["k", "n"]}
CURED = {"endpoint": RATES} | ARMS


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            TRIAL,
            CURED | {"outcome": "died"},
            "no column 'died'; found 'id', 'arm', 'cured', 'change'",
        ),
        (TRIAL, CURED | {"treated": "drug"}, "arm has no 'drug'; found 'médicament', 'placebo'"),
        (TRIAL + "7,plcebo,1,1", CURED, "which arm is the control; found .*'plcebo'"),
        ("Title\n\n" + TRIAL + "7,placebo,maybe,1", CURED, "cured, row 10: 'maybe' is not yes/no"),
        (TRIAL + "7,placebo,2,1", CURED, "cured, row 8: '2' is not yes/no"),
        (TRIAL + "7,placebo,1,1.2.3", {"outcome": "change"}, "row 8: '1.2.3' is not a number"),
        (TRIAL + "7,placebo,1,inf", {"outcome": "change"}, "row 8: 'inf' is beyond"),
        (TRIAL + "7,placebo,1,1,5", {"outcome": "change"}, "row 8 has more cells than the header"),
        (TRIAL + '7,"placebo,1,1\n8,', {"outcome": "change"}, "row 8 has a quotation mark"),
        (TRIAL.replace("id", "Cured"), CURED, "2 columns are named 'cured'"),
        (TRIAL, ARMS, "cured holds only 0 and 1; give rates"),
        ('x,y\n"1,200",1\n950,1', {"outcome": "x"}, "row 2: '1,200' may have a decimal or a thous"),
        ("x;y\n1.200;1\n950;1", {"outcome": "x"}, "row 2: '1.200' may have a decimal or a thous"),
        ("x;y\n1.5;1\n2,500;1", {"outcome": "x"}, "row 3: '2,500' has a comma, while other"),
        ("x\n3\n3\n", {"outcome": "x"}, "the outcomes do not vary"),
        ("x,y\n", {"outcome": "x"}, "no row has an outcome"),
        ("", {"outcome": "x"}, "is empty"),
        (TRIAL, {}, "say which columns to read"),
        ("k,n\n1,5\n9,5", SERIES, "row 3 has more events than patients"),
        ("k,n\n-1,5", SERIES, "k, row 2: '-1' is not a count"),
        ("k,n\n" + "1,5\n" * 5 + "5,25", SERIES, "row 7 is the total of the rows above"),
    ],
)
def test_a_bad_file_gets_a_message_that_says_where(saved, text, options, message):
    with pytest.raises(rs.InputError, match=message):
        rs.assess(saved(text), **options)


def test_a_million_patients():
    generator = np.random.default_rng(1)
    rows = pd.DataFrame(generator.random((10**6, 2)) < [0.5, 0.3], columns=["arm", "outcome"])
    found = rs.assess(rows, {"null": 0.3, "alternative": 0.31}, treated=True)
    (d, c), (b, a) = pd.crosstab(rows.arm, rows.outcome).to_numpy()
    assert found.arms == [{"n": a + b, "successes": a}, {"n": c + d, "successes": c}]
    # At this size Woolf's interval is the exact one, but for a correction for continuity.
    reach = 1.959964 * (1 / a + 1 / b + 1 / c + 1 / d) ** 0.5
    woolf = a * d / (b * c) * np.exp([-reach, reach])
    assert found.estimate.interval == pytest.approx(woolf, rel=reach**2)


def test_a_note_in_another_code_page(tmp_path):
    note = TRIAL.replace("change", "change,note").replace("1.5", "1.5,Ťažký šťastný")
    (tmp_path / "trial.csv").write_bytes(note.encode("cp1250"))
    check_is_the_trial(tmp_path / "trial.csv")


@pytest.mark.parametrize(
    "text",
    [
        'x\tnote\n1\tok\n2\t"\n3\tok\n4\t"\n5\tok\n',
        'x,note\n1,ok\n2,"\n3,"\n5,ok\n',
        'x,note\n1,ok\n2,"never closed\n3,ok\n',
        'note,x\nok,1\n",2\n",3\nok,5\n',
        'a,b,x,y\nok,ok,1,7\n",",2,7\nok,ok,3,7\n',
        'x,note\n1,ok\n2,"never closed\n' + "3,ok\n" * 30_000,
    ],
    ids=["dittos", "adjacent rows", "unclosed", "before the data", "side by side", "long"],
)
def test_a_stray_quotation_mark_swallows_no_patient(saved, text):
    with pytest.raises(rs.InputError, match=r"row 3 has .*quotation mark"):
        rs.assess(saved(text), outcome="x")


def test_a_header_of_any_width(saved):
    genes = ",".join(f"expression of gene {i} in the first biopsy" for i in range(3000))
    found = rs.assess(saved(f"x,{genes},y\n1{',' * 3001}5\n4{',' * 3001}7\n"), paired=["y", "x"])
    assert found.arms == [{"n": 2, "mean": 3.5}]


def test_a_title_wider_than_the_table_shifts_no_column(saved):
    check_is_the_trial(saved("Our trial" + "," * 300 + "\n" + TRIAL))


def test_a_table_away_from_the_corner_of_its_sheet_keeps_its_digits(workbook):
    file = workbook(
        Data=[[], [None, None, "id", "x"], [None, None, 1, 1e-12], [None, None, 2, 1e-10]]
    )
    assert rs.assess(file, outcome="x").estimate.value == pytest.approx(5.05e-11, rel=1e-12, abs=0)


def test_a_workbook_keeps_every_digit_and_survives_odd_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "when"], [1.23456789e-11, 4412345678901], [3e-11, 1e308]]:
        book.active.append(row)
    book.active["B2"].number_format = "[h]:mm:ss"
    chart = openpyxl.chart.BarChart()
    chart.add_data(openpyxl.chart.Reference(book.active, 1, 2, 1, 3))
    book.create_chartsheet().add_chart(chart)
    book.save(tmp_path / "data.xlsx")
    found = rs.assess(tmp_path / "data.xlsx", outcome="x")
    assert found.arms == [{"n": 2, "mean": pytest.approx(2.117283945e-11, rel=1e-12, abs=0)}]


WRITERS = {
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "por": pyreadstat.write_por,
    "xpt": pyreadstat.write_xport,
    "parquet": lambda table, file: table.assign(visits=[[1]] * 6, raw=b"\xff").to_parquet(file),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_the_files_of_other_programs(tmp_path, saved, ending):
    file = tmp_path / f"trial.{ending}"
    WRITERS[ending](pd.read_csv(saved(TRIAL.replace("é", "e"))), file)
    found = rs.assess(file, RATES, **ARMS | {"treated": "medicament"})
    assert found.arms == [{"n": 3, "successes": 2}, {"n": 3, "successes": 1}]
    assert rs.assess(file, outcome="change").estimate.value == pytest.approx(2.875 / 6)

    file.write_bytes(file.read_bytes()[:70])
    with pytest.raises(rs.InputError, match=r"^cannot read \S+ as .{1,200}$"):
        rs.assess(file, outcome="change")


def test_a_binary_file_is_not_printed(tmp_path):
    (tmp_path / "trial.rds").write_bytes(bytes(range(256)) * 20)
    with pytest.raises(rs.InputError, match=r"trial\.rds is not a text file$"):
        rs.assess(tmp_path / "trial.rds", outcome="change")


@pytest.mark.parametrize("ending", ["dta", "sav"])
@pytest.mark.parametrize(
    ("labels", "options", "successes"),
    [
        ({0: "Yes", 1: "No"}, {}, [1, 2]),
        ({0: "ill", 1: "well"}, {}, [2, 1]),
        ({0: "ill", 1: "well"}, {"event": "Ill"}, [1, 2]),
        ({0: "ill", 1: "well"}, {"event": 0, "treated": 2}, [1, 2]),
        ({0: "Yes", 1: "No"}, {"event": 1, "treated": "drug", "control": 1}, [2, 1]),
    ],
)
def test_value_labels(tmp_path, ending, labels, options, successes):
    file = tmp_path / f"trial.{ending}"
    table = pd.DataFrame({"arm": [2, 1, 2, 1, 2, 1, 1], "cured": [1, 0, 1, 1, 0, 0, 9]})
    named = {"arm": {1: "Placebo", 2: "Drug"}, "cured": labels | {9: "Lost"}}
    WRITERS[ending](table, file, variable_value_labels=named)
    options = ARMS | {"treated": "drug"} | options
    with pytest.raises(rs.InputError, match="cured, row 7: 9"):
        rs.assess(file, RATES, **options)
    for missing in ("lost", 9):
        found = rs.assess(file, RATES, **options, missing=missing)
        assert [arm["successes"] for arm in found.arms] == successes
        assert found.left_out == {"no outcome": 1}


def test_a_labelled_scale_stays_numbers_and_declared_codes_are_missing(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"pain": [0, 4, 5, 55]}),
        tmp_path / "trial.sav",
        variable_value_labels={"pain": {0: "none", 55: "refused"}},
        missing_ranges={"pain": [55]},
    )
    assert rs.assess(tmp_path / "trial.sav", outcome="pain").arms == [{"n": 3, "mean": 3}]

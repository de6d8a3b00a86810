"""Rows and values that are not patients' outcomes, and honest data that resemble them."""

import io

import numpy as np
import pandas as pd
import pytest

import regsim as rs

RATES = {"null": 0.5, "alternative": 0.7}
X = {"outcome": "x"}
SERIES = {"endpoint": RATES, "counts": ["k", "n"]}
TWO_ARMS = {"endpoint": RATES, "counts": ["k", "n", "c", "m"]}
VALUES = [1.5, 2.5, 2.2, 1.9, 3.1, 2.6, 2.4]  # their sum is 16.2, and their mean 2.314…
PATIENTS = "id,x\n" + "".join(f"{i},{x}\n" for i, x in enumerate(VALUES, 1))
BARE = "x\n" + "".join(f"{x}\n" for x in VALUES)
TRIALS = "trial,k,n\nA,1,40\nB,9,135\nC,2,200\n"


@pytest.fixture(params=["file", "DataFrame"])
def assess(request, tmp_path):
    def assess(text, **options):
        if request.param == "file":
            (tmp_path / "data.csv").write_text(text, encoding="utf-8")
            return rs.assess(tmp_path / "data.csv", **options)
        table = pd.read_csv(io.StringIO(text))
        return rs.assess(table.set_axis(table.index + 2), **options)

    return assess


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (PATIENTS + "Mean,2.3", X, "row 9 is labelled 'Mean'"),
        (PATIENTS + "Std. dev.,0.5", X, "row 9 is labelled"),
        (PATIENTS + "Max,3.1", X, "row 9 is labelled"),
        (PATIENTS.replace("x\n", "x\nTotal (all sites),16.2\n"), X, "row 2 is labelled"),
        (",a,x\n,1,1\n,2,4\n,Median,2.5", X, "row 4 is labelled"),
        ("site,x\nA,1\nA,2\nA Total,3\nB,4\nB,1", X, "row 4 is labelled"),
        ("site,x\nA,1\nA,2\nSubtotal,3\nB,4\nB,1\nSubtotal,5", X, "row 4 is labelled"),
        ("site,subject,x\nA,P1,1\nA,P2,2\nA,mean,1.5\nB,P3,4", X, "row 4 is labelled"),
        (PATIENTS + "Celkem,16.2", X, "row 9 is the total"),
        (BARE + "16.2", X, "row 9 is the total"),
        (BARE + "2.31\n0.51", X, "row 9 is the mean"),
        ("id,x\n1,1\n2,5\n3,3\n,3", X, "row 5 is the mean"),
        (TRIALS + "Celkem,12,375", SERIES, "row 5 is the total of the rows above"),
        (TRIALS + ",12,375\nD,3,30", SERIES, "row 5 is the total of the rows above"),
        (TRIALS.replace("n\n", "n\nAll,12,375\n"), SERIES, "row 2 is the total of the rows below"),
        (TRIALS + "Subtotal,11,335", SERIES, "row 5 is labelled"),
        ("k,n,c,m\n1,9,2,8\n3,7,1,9\n4,16,3,17", TWO_ARMS, "row 4 is the total"),
        (PATIENTS + "3,2.0", X, "rows 4 and 9 both have id '3'"),
        ("id,Patient No.,x\n1,a,1\n2,b,2\n3,c,4\n4,b,3", X, "rows 3 and 5 both have Patient No."),
        ("who,visit,x\na,1,1\nb,1,2\nc,1,4\na,2,3", X, "rows 2 and 5 both have who 'a'"),
        (BARE + "-99", X, "row 9: .* --missing=-99 to leave"),
        (BARE + "999\n9999", X, "row 9: .* --missing=999 to leave"),
        (BARE + "999\n-99", X | {"missing": 999}, "row 10: .* --missing=-99 to leave"),
        ("x\n20\n75\n41\n63\n-9\n35", X, "row 6: .* looks like a code"),
        ("x\n1\n2\n2\n1\n2\n9", X, "row 7: .* looks like a code"),
        (TRIALS + "D,999,999", SERIES, "k, row 5: .* looks like a code"),
        ("x\n1\n2\n2\n1\n2", X, "x holds only 1 and 2; .*--event"),
        ("x,y\n1,0\n0,0\n1,1", {"paired": ["x", "y"]}, "hold only 0 and 1"),
    ],
)
def test_what_is_not_data_is_refused(assess, text, options, message):
    with pytest.raises(rs.InputError, match=message):
        assess(text, **options)


@pytest.mark.parametrize(
    ("text", "options", "n"),
    [
        ("x\n1\n2\n3\n2", X, 4),
        ("x\n1\n0\n2\n3", X, 4),
        ("name,x\nAnn,1\nMax,2\nJo,5", X, 3),
        ("grade,x\ngood,1\naverage,2\ngood,5\naverage,4", X, 4),
        ("id,x,note\n1,1,ok\n2,2,total recovery\n3,5,", X, 3),
        ("site,id,x\nA,1,1\nA,2,2\nA,3,5\nB,1,4", X, 4),
        ("STUDYID,x\nS1,1\nS1,2\nS1,5", X, 3),
        ("id,visit,x\n1,1,\n1,2,3\n2,1,\n2,2,4\n3,1,\n3,2,8", X, 3),
        ("x\n95\n104\n99\n110\n88\n101\n93", X, 7),
        ("x\n0\n2\n1\n3\n-1\n2", X, 6),
        ("x\n1\n2\n2\n1\n2", X | {"endpoint": {"sd": "unknown"}}, 5),
        ("arm,x\na,1\na,2\nb,4\nb,6\nc,?", X | {"arm": "arm", "treated": "a", "control": "b"}, 4),
        ("k,n\n3,20\n4,20\n7,40", SERIES, 80),
        (TRIALS + "D,500,999", SERIES, 1374),
        (TRIALS + "D,-9,30", SERIES | {"missing": [-9]}, 375),
    ],
)
def test_data_that_only_resemble_it_are_read(assess, text, options, n):
    assert assess(text, **options).n == n


def test_missing_says_what_a_code_is(assess):
    found = assess(BARE + "-99.0\nND", **X, missing=["-99", "nd"])
    assert found.arms == [{"n": 7, "mean": pytest.approx(16.2 / 7)}]
    assert found.left_out == {"no outcome": 2}
    real = assess(BARE + "-99", **X, missing="none")
    assert real.arms == [{"n": 8, "mean": pytest.approx((16.2 - 99) / 8)}]


def test_ordinary_trials_pass_and_their_footers_do_not():
    generator = np.random.default_rng(1)
    for _ in range(100):
        n, decimals = generator.integers(8, 60), generator.integers(0, 3)
        x = generator.normal(generator.choice([0, 10, 100]), 5, n).round(decimals)
        table = pd.DataFrame({"id": range(n), "x": x})
        assert rs.assess(table, **X).n == n
        for footer in (x.sum(), x.mean()):
            with pytest.raises(rs.InputError, match=f"row {n}"):
                rs.assess(table.reindex(range(n + 1)).fillna({"x": footer}), **X)

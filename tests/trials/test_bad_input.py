"""Bad input is refused in one message that names the field and the cause."""

import pytest

import regsim as rs

BINARY = {"kind": "binary", "null": 0.5, "alternative": 0.7}
NORMAL = {"kind": "normal", "null": 0, "alternative": 0.3, "sd": 1}
TARGET = {"kind": "target", "max_n": 50}
GOOD = {"design": TARGET, "endpoint": BINARY, "threshold": 8}

FAULTS = [
    ({"design": {"kind": "taget", "max_n": 50}}, "design: unknown kind 'taget'; did you mean"),
    ({"design": {"max_n": 50}}, "design: needs a 'kind'"),
    ({"design": 50}, "design: should be a table"),
    ({"design": {"kind": "fixed"}}, "design.n: is required"),
    ({"design": {"kind": "fixed", "n": 0}}, "design.n: should be greater than or equal to 1"),
    ({"design": {"kind": "fixed", "n": 2.5}}, "design.n: should be a valid integer"),
    ({"design": {"kind": "fixed", "n": True}}, "design.n: must be a whole number"),
    ({"design": TARGET | {"futilty": 0.1}}, "unknown key 'futilty'; did you mean 'futility'"),
    ({"design": TARGET | {"futility": 2}}, "design.futility: should be less than 1"),
    ({"design": TARGET | {"looks": [30, 20]}}, "design.looks: sizes must increase"),
    ({"design": TARGET | {"looks": []}}, "design.looks: cannot be empty"),
    ({"design": TARGET | {"looks": [20, 60]}}, "looks (60) goes beyond max_n (50)"),
    ({"design": TARGET | {"min_n": 60}}, "min_n (60) is above max_n (50)"),
    ({"design": TARGET | {"stop_at": 0.1, "futility": 0.2}}, "must exceed futility"),
    ({"design": {"kind": "inverse", "max_n": 50}}, "either 'successes' or 'failures'"),
    ({"endpoint": BINARY | {"null": 1}}, "endpoint.null: should be less than 1"),
    ({"endpoint": BINARY | {"null": "3/0"}}, "endpoint.null: must be a number or a fraction"),
    ({"endpoint": BINARY | {"alternative": 0.5}}, "null and alternative must differ"),
    ({"endpoint": BINARY | {"alternative": 1}}, "endpoint.alternative: should lie strictly"),
    (
        {"endpoint": BINARY | {"alternative": {"prior": "cauchy", "scale": 1}}},
        "a binary endpoint takes a number or a beta prior, not a cauchy prior",
    ),
    ({"endpoint": NORMAL | {"sd": 0}}, "endpoint.sd: should be greater than 0"),
    ({"endpoint": NORMAL | {"arms": 3}}, "endpoint.arms: should be 1 or 2"),
    ({"endpoint": NORMAL | {"sd": "unknown", "null": 1}}, "null must be 0"),
    (
        {"endpoint": NORMAL | {"sd": "unknown", "arms": 2}, "design": {"kind": "fixed", "n": 2}},
        "needs at least 3 patients, not 2",
    ),
    ({"threshold": 0}, "threshold: a likelihood ratio must be above 0"),
    ({"threshold": float("nan")}, "threshold: must be a number"),
    ({"threshold": {"p": 1.5}}, "threshold.p: should be less than 1"),
    ({"threshold": {"p": 0.05, "sides": 3}}, "threshold.sides: should be 1 or 2"),
    (
        {"threshold": {"alpha": 0.05}},
        "needs one of 'ratio', 'p', 'z', 'successes', 'posterior', 'shape'",
    ),
    ({"threshold": {"alpha": 0.05, "spending": "hwang-shih-decani"}}, "needs 'gamma'"),
    ({"threshold": {"alpha": 1e-16, "shape": "pocock"}}, "a shape needs an alpha of at least"),
    (
        {
            "design": {"kind": "target", "max_n": 50_000},
            "endpoint": NORMAL,
            "threshold": {"alpha": 0.025, "spending": "pocock"},
        },
        "at most 20,000 looks, not 50,000; set `looks`",
    ),
    ({"truth": 1.2}, "truth: should lie strictly between 0 and 1"),
    ({"truth": "high"}, "truth: must be a number"),
    ({"truth": float("nan"), "endpoint": NORMAL}, "truth: "),
    ({"trials": 0}, "trials: should be greater than or equal to 1"),
    ({"seed": -1}, "seed: should be greater than or equal to 0"),
]


@pytest.mark.parametrize("function", [rs.evaluate, rs.simulate])
@pytest.mark.parametrize(("fault", "words"), FAULTS, ids=[words for _, words in FAULTS])
def test_the_message_names_the_field_and_the_cause(function, fault, words):
    with pytest.raises(rs.InputError) as refusal:
        function(**GOOD | fault)
    assert words in str(refusal.value)
    assert "\n" not in str(refusal.value)

"""Reading scenarios, changing them, and refusing what makes no sense."""

import codecs
import math
import re
import subprocess
import sys
import tomllib

import pytest
from game.examples import mixed

import regsim as rs
from regsim.scenario.bundled import bundled
from regsim.scenario.files import as_toml, parse_value

NORMAL = {"kind": "normal", "null": 0, "alternative": 0.5, "sd": 1}
BETA = {"prior": "beta", "a": 2, "b": 1}
REGISTERED = {"regulators.0.evidence": "registered"}
REFUSALS = [
    ({"stakes.los_ratio": 3}, "stakes: unknown key 'los_ratio'; did you mean 'loss_ratio'?"),
    ({"round": 3}, "unknown key 'round'; did you mean 'rounds'?"),
    ({"endpoint.null": 1}, "endpoint.null: should be less than 1"),
    ({"endpoint.alternative": "1/2"}, "endpoint: null and alternative must differ"),
    ({"stakes.loss_ratio": math.nan}, "stakes.loss_ratio: must be a number"),
    ({"stakes.prior_effective": "1/0"}, "stakes.prior_effective: must be a number"),
    ({"stakes.max_alpha": 0}, "stakes.max_alpha: should be greater than"),
    ({"rounds": True}, "rounds: must be a whole number"),
    ({"designs": {}}, "designs: cannot be empty"),
    ({"designs.taget.max_n": 5}, "designs.taget: unknown kind 'taget'; did you mean 'target'?"),
    ({"designs.no trial": {"kind": "fixed", "n": 5}}, "'no trial' cannot be a design's name"),
    ({"sponsors.1.designs": ["fixd"]}, "sponsors.1.designs: unknown design 'fixd'"),
    ({"sponsors.0.kind": "selfsh"}, "sponsors.0: unknown kind 'selfsh'; did you mean 'selfish'?"),
    ({"sponsors.0.count": 0, "sponsors.1.count": 0}, "sponsors: counts must total 1 to"),
    ({"sponsors.0.patient_cost": -1}, "sponsors.0.patient_cost: should be greater than or equal"),
    ({"sponsors.5.count": 1}, "sponsors.5.count: '5' is not an index from 0 to 2"),
    ({"rounds.many": 1}, "rounds.many: 200 is not a table"),
    (
        {"sponsors.0.pilot": 5, "sponsors.0.learns_from": "peers"},
        "sponsors.0: a sponsor who learns from",
    ),
    (
        {"sponsors.0.pilot": 5, "endpoint.alternative": BETA},
        "sponsors.0.pilot: a pilot needs a num",
    ),
    ({"regulators.0.policy": "optimum"}, "unknown policy 'optimum'; did you mean 'optimal'?"),
    ({"regulators.0.policy": 8}, "regulators.0.policy: should be a policy's name or a table"),
    ({"regulators.0.policy": {"fixed": 8}}, "needs a threshold for the design 'target'"),
    ({"regulators.0.policy": {"fixed": 8, "tarjet": 8}}, "policy: unknown design 'tarjet'"),
    ({"regulators.0.policy": {"fixed": 0, "target": 8}}, "policy.fixed: a likelihood ratio must"),
    ({"regulators.0.keeps_word": 1.5}, "regulators.0.keeps_word: should be less than or equal"),
    ({"regulators.1.name": "Krino"}, "regulators: the name 'Krino' is used 2 times"),
    (REGISTERED | {"endpoint.alternative": BETA}, 'regulators.0.evidence: "registered" multiplies'),
    (REGISTERED | {"endpoint": NORMAL | {"sd": "unknown"}}, "numeric alternative and a known sd"),
    (REGISTERED | {"regulators.0.policy": {"fixed": {"p": 0.05}, "target": 8}}, "must be a ratio"),
    (REGISTERED | {"designs.free.max_n": 9, "sponsors.0.attempts": 2}, "'free' is planned for a"),
    ({"endpoint": NORMAL, "designs.free.max_n": 99}, "designs.free: looks: on a normal endpoint"),
    ({"designs.fixed.allocation.rule": "simple"}, "designs.fixed: an allocation needs a two-arm"),
    ({"truth.effective": 1.2}, "truth.effective: should lie strictly between 0 and 1"),
    ({"truth.ineffective": []}, "truth.ineffective: cannot be empty"),
]


@pytest.mark.parametrize(("changes", "message"), REFUSALS, ids=[text for _, text in REFUSALS])
def test_bad_input_is_refused_by_name(changes, message):
    with pytest.raises(rs.InputError, match=re.escape(message)):
        mixed(changes)


def test_broken_and_missing_files_are_named(tmp_path):
    broken = tmp_path / "broken.toml"
    broken.write_text("[endpoint\n")
    for source, message in [
        (broken, "broken.toml is not valid TOML.*line 1"),
        (tmp_path / "absent.toml", "cannot read .*absent.toml"),
        (tmp_path, "cannot read"),
        ("mixd", "unknown scenario 'mixd'; did you mean 'mixed'"),
    ]:
        with pytest.raises(rs.InputError, match=message):
            rs.read_scenario(source)


@pytest.mark.parametrize("title", ["Plain", "Müller’s café, at 5 €"])  # noqa: RUF001
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "cp1252"),
    ],
)
def test_files_read_as_windows_saves_them(tmp_path, mark, encoding, title):
    text = re.sub('title = ".*"', f'title = "{title}"', bundled()["mixed"].read_text("utf-8"))
    path = tmp_path / "my scenario.toml"
    path.write_bytes(mark + text.replace("\n", "\r\n").encode(encoding))
    assert rs.read_scenario(path) == mixed({"title": title})


@pytest.mark.parametrize("name", bundled())
def test_a_scenario_survives_toml_and_json(name):
    scenario = rs.read_scenario(name)
    assert rs.read_scenario(tomllib.loads(as_toml(scenario))) == scenario
    assert rs.Scenario.model_validate_json(scenario.model_dump_json()) == scenario


def test_infinity_survives_json():
    scenario = mixed({"regulators.0.policy": {"fixed": 8, "target": math.inf}})
    assert rs.Scenario.model_validate_json(scenario.model_dump_json()) == scenario


def test_changes_leave_the_original_alone():
    table = tomllib.loads(bundled()["mixed"].read_text("utf-8"))
    changed = rs.read_scenario(table, {"sponsors.0.count": 80, "readers.1.kind": "bayesian"})
    assert (changed.sponsor_count, table["sponsors"][0]["count"]) == (130, 50)
    assert [reader.name for reader in changed.readers] == ["bayesian", "bayesian 2"]


@pytest.mark.parametrize(
    ("text", "value"),
    [("3", 3), ("3/7", "3/7"), ("ban", "ban"), ("{ fixed = inf }", {"fixed": math.inf})],
)
def test_values_on_the_command_line(text, value):
    assert parse_value(text) == value


def test_solving_loads_no_library_that_only_markets_need():
    code = "import sys, regsim; regsim.solve('mixed'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "regsim.game.solution" in loaded
    assert not {"mesa", "pandas", "matplotlib", "regsim.market"} & set(loaded)


def test_defaults_follow_a_changed_kind_as_they_would_in_a_file():
    changes = {"sponsors.0.kind": "humanitarian", "readers.0.kind": "bettor"}
    changed = rs.read_scenario(rs.read_scenario("mixed").but(seed=2), changes)
    assert (changed.sponsors[0].lean, changed.readers[0].name) == (0, "bettor")

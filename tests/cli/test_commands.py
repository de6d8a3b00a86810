import dataclasses
import re
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import regsim as rs
from regsim.cli.values import parse_values

# The utilities of `mixed`, by brute force over every pair of thresholds.
MIXED = {"naive": 0.056621, "ban": 0.090809, "uniform": 0.108157, "optimal": 0.122092}
SHORT = "--set=rounds=3"
COMMANDS = {
    "scenarios": ["mixed"],
    "solve": ["mixed"],
    "run": ["mixed"],
    "compare": ["mixed"],
    "design": ["mixed"],
    "sweep": ["mixed", "--vary=seed=1"],
    "assess": ["--scenario=mixed", "--n=60", "--successes=38"],
}


def fields(result):
    return {field.name for field in dataclasses.fields(result) if field.name[0] != "_"}


def test_solve_prints_the_python_result(regsim):
    data, solution = regsim("solve", "mixed", "--json").data, rs.solve("mixed")
    assert set(data) == fields(solution)
    assert set(data["paper"]) == fields(solution.paper)
    assert set(data["policies"]["ban"]) == fields(solution.policies["ban"])
    assert data["policies"]["ban"]["thresholds"] == {"fixed": 8, "target": "inf"}
    assert {name: round(p["utility"], 6) for name, p in data["policies"].items()} == MIXED


def test_compare_prints_the_python_result(regsim):
    data = regsim("compare", "mixed", SHORT, "--json").data
    table = rs.compare(rs.read_scenario("mixed", {"rounds": 3}))
    for name, row in table.to_dict("index").items():
        assert data["policies"][name].items() >= row.items()
    text = regsim("compare", "mixed", SHORT).out
    for name, utility in MIXED.items():
        assert re.search(rf"^{name} +{utility:.6f} +\S+ ± \S+", text, re.MULTILINE)
    assert "changes no sponsor's design" in text.split("Does penalising pay?")[1]


def test_run_prints_the_python_result(regsim):
    data = regsim("run", "mixed", SHORT, "--json").data
    result = rs.run(rs.read_scenario("mixed", {"rounds": 3}))
    assert [data["summary"]] == result.summary.to_dict("records")
    assert data["readers"] == result.readers.to_dict("records")
    assert data["findings"] == result.findings


def test_a_figure_that_does_not_exist_is_null(regsim):
    one_drug = "--set=rounds=1", "--set=sponsors.0.count=1", "--set=sponsors.1.count=0"
    assert regsim("run", "mixed", *one_drug, "--json").data["summary"]["utility_se"] is None


def test_design_prints_the_python_result(regsim):
    fixed, _ = regsim("design", "mixed", "--json").data
    assert set(fixed) == fields(rs.design("mixed")[0])
    assert fixed["critical"] == [38]


def test_assess_prints_the_python_result(regsim):
    data = regsim("assess", *COMMANDS["assess"], "--json").data
    found = rs.assess({"n": 60, "successes": 38}, scenario="mixed")
    assert set(data) == fields(found)
    assert data["log_lr"] == found.log_lr


def test_sweep_saves_what_it_prints_and_report_shows_it(regsim):
    vary = "--vary", "designs.target.max_n=70,150", "--vary", "stakes.loss_ratio=1.5:2:0.5"
    ended = regsim("sweep", "mixed", *vary, "--exact", "--out=map", "--json")
    points, saved = ended.data["points"], pd.read_parquet("map/points.parquet")
    assert [row["utility"] for row in points] == saved.utility.tolist()
    assert list(points[0]) == list(saved)
    assert {row["policy"]: round(row["utility"], 6) for row in points[-4:]} == MIXED
    assert points[1]["threshold.target"] == "inf"
    assert ended.err.endswith("Saved map\n")
    page = Path(regsim("report", "map", "--json").data["report"])
    assert rs.load("map").findings[0] in page.read_text(encoding="utf-8")


def test_every_scenario_file_is_listed_once_under_a_question(regsim):
    listed = regsim("scenarios", "--json").data
    files = (Path(__file__).parents[2] / "scenarios").glob("*.toml")
    assert sorted(row["name"] for row in listed) == sorted(path.stem for path in files)
    text = regsim("scenarios").out
    assert all(text.index(row["question"]) < text.index(f"\n{row['name']} ") for row in listed)


def test_a_listed_scenario_can_be_saved_changed_and_solved(regsim):
    assert "mixed" in [row["name"] for row in regsim("scenarios", "--json").data]
    assert "# above or below the null" in regsim("scenarios", "mixed").out
    changes = "--set=regulators.0.policy={ fixed = 8, target = inf }", "--set=endpoint.null=1/2"
    Path("mine.toml").write_text(regsim("scenarios", "mixed", *changes).out, encoding="utf-8")
    assert tomllib.loads(regsim("scenarios", "mine.toml").out)["endpoint"]["null"] == 0.5
    own = regsim("solve", "mine.toml", "--json").data["policies"]["own"]
    assert round(own["utility"], 6) == MIXED["ban"]


@pytest.mark.parametrize("command", COMMANDS)
def test_set_is_the_same_as_editing_the_file(regsim, command):
    text = regsim("scenarios", "mixed").out.replace("rounds = 200", "rounds = 3")
    text = text.replace("loss_ratio = 2", "loss_ratio = 3").replace("count = 50", "count = 8", 1)
    Path("mine.toml").write_text(text, encoding="utf-8")
    arguments = [command, *COMMANDS[command], "--json"]
    edited = regsim(*(each.replace("mixed", "mine.toml") for each in arguments)).data
    changes = "--set", "stakes.loss_ratio=3", "--set", "sponsors.0.count = 8"
    assert regsim(*arguments, SHORT, *changes).data == edited
    assert regsim(*arguments, SHORT).data != edited


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("solve ban-wins", ""),
        ("solve ban-wins --set stakes.patient_cost=0", ""),
        ("solve ban-wins --set designs.fixed.n=3", " (changed: designs.fixed.n = 3)"),
        ("design ban-wins --set truth.share=0.1", " (changed: truth)"),
        ("run ban-wins --set rounds=2 --set seed=7", " (changed: rounds = 2, seed = 7)"),
        ("design ban-wins --set sponsors.0.kind=humanitarian", " (changed: sponsors.0)"),
        ("compare ban-wins --set rounds=2", " (changed: rounds = 2)"),
        ("sweep ban-wins --exact --vary seed=1,2", " (varied: seed)"),
        (
            "sweep ban-wins --set rounds=2 --set seed=7 --vary seed=1",
            " (changed: rounds = 2; varied: seed)",
        ),
    ],
)
def test_the_heading_says_what_was_changed(regsim, line, note):
    heading = regsim(*line.split()).out.splitlines()[0]
    assert heading == f"Little room to continue: the ban is best{note}"


def test_the_heading_of_a_file_of_your_own(regsim):
    def heading(*sets):
        return regsim("design", "mine.toml", *sets).out.splitlines()[0]

    text = regsim("scenarios", "mixed").out.replace("loss_ratio = 2", "loss_ratio = 3")
    Path("mine.toml").write_text(text, encoding="utf-8")
    assert heading().endswith("while ahead (changed: stakes.loss_ratio = 3)")
    Path("mine.toml").write_text(text.replace('title = "', 'title = "My '), encoding="utf-8")
    assert heading().endswith("while ahead")
    assert heading("--set=schedules=false").endswith("ahead (changed: schedules = false)")
    assert heading("--set=seed=2", "--set=title=New") == "New"


def test_a_schedule_can_be_pasted_whatever_its_designs_are_called(regsim):
    designs = """{ fixed = { n = 4 }, 'a "b" \\c' = { kind = "target", max_n = 6 } }"""
    text = regsim("solve", "paper", "--set=schedules=true", f"--set=designs={designs}").out
    policy = tomllib.loads(re.search(r"policy = \{.*", text)[0])["policy"]
    assert list(policy) == ["fixed", 'a "b" \\c']


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_scenario_as_windows_saves_it(regsim, encoding):
    text = regsim("scenarios", "mixed").out.replace("Krino", "Müller ± ½")
    Path("mine.toml").write_text(text, encoding=encoding, newline="\r\n")
    expected = regsim("scenarios", "mixed", "--set=regulators.0.name=Müller ± ½", "--json").data
    assert regsim("scenarios", "mine.toml", "--json").data == expected


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (
            ("loss_ratio", "los_ratio"),
            "stakes: unknown key 'los_ratio'; did you mean 'loss_ratio'?",
        ),
        (("null = 0.5", "null = 1.5"), "endpoint.null: should be less than 1"),
        (("alternative = 0.65", "alternative = 0"), "endpoint.alternative: should lie strictly"),
        (("alternative = 0.65", "alternative = 0.5"), "endpoint: null and alternative must differ"),
        (("loss_ratio = 2", "loss_ratio = nan"), "stakes.loss_ratio: must be a number"),
        (
            ('= "naive"', "= { fixed = 8, targt = 9 }"),
            "regulators.0.policy: unknown design 'targt'",
        ),
        (('["fixed"]', '["fxed"]'), "sponsors.1.designs: unknown design 'fxed'; did you mean"),
        (("[stakes]", "[stakes"), "bad.toml is not valid TOML"),
    ],
)
def test_a_bad_scenario_gets_one_message_from_every_command(regsim, edit, message):
    Path("bad.toml").write_text(regsim("scenarios", "mixed").out.replace(*edit), encoding="utf-8")
    for command, arguments in COMMANDS.items():
        arguments = [each.replace("mixed", "bad.toml") for each in arguments]
        assert regsim(command, *arguments).refusal.startswith(f"regsim: {message}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve mixd", "did you mean 'mixed'?"),
        ("solve absent.toml", "cannot read absent.toml"),
        ("solve .", "cannot read ."),
        (f"solve {'x' * 300}", "too long"),
        ("solve mixed --set rounds", "should be KEY=VALUE"),
        ("solve mixed --set seed=1 --set seed=2", "seed is given twice"),
        ("solve mixed --set sponsors.7.count=1", "'7' is not an index"),
        ("solve mixed --plot a.doc", "should end in one of .png"),
        ("scenarios --set seed=1", "so name one"),
        ("design mixed --power 2", "power"),
        ("design mixed --power nan", "power"),
        ("sweep mixed --vary seed=1:5", "START:STOP:STEP"),
        ("sweep mixed --vary seed=1:5:0", "START:STOP:STEP"),
        ("sweep mixed --vary seed=1e40:1e40:1", "START:STOP:STEP"),
        ("sweep mixed --vary seed=5:1:1", "gives no values"),
        ("sweep mixed --vary seed=1:1e15:1", "limit of 200,000"),
        ("sweep mixed --vary seed=", "seed has no values"),
        ("sweep mixed --vary title=2020-01-01", "title: should be a valid string"),
        ("report absent", "absent does not exist"),
        ("assess", "give either a file"),
        ("assess --n 5 --successes 6 --null 0.5 --alternative 0.6", "cannot exceed n"),
        ("assess --n 5 --successes 2", "endpoint.null: is required"),
        ("assess --n 5 --successes 2 --set seed=1", "needs --scenario"),
    ],
)
def test_a_bad_option_gets_one_message(regsim, line, message):
    assert message in regsim(*line.split()).refusal
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("70, 100,150", [70, 100, 150]),
        ("0.1:0.3:0.1", [0.1, 0.2, 0.3]),
        ("10:1:-4,0", [10, 6, 2, 0]),
        ("3/7,ban,true", ["3/7", "ban", True]),
        ("8,{ p = 0.05, sides = 2 },[1, 2]", [8, {"p": 0.05, "sides": 2}, [1, 2]]),
    ],
)
def test_values_to_vary(text, values):
    assert repr(parse_values(text)) == repr(values)


def test_out_needs_force_to_replace_a_result(regsim):
    assert regsim("run", "mixed", SHORT, "--out=result").err.endswith("Saved result\n")
    assert "use --force" in regsim("compare", "mixed", SHORT, "--out=result").refusal
    assert regsim("compare", "mixed", SHORT, "--out=result", "--force").status == 0
    assert rs.load("result").manifest.kind == "comparison"


def test_a_plot_or_page_replaces_only_its_like_and_only_by_force(regsim):
    data = rs.example("magnesium").read_bytes()
    Path("data.csv").write_bytes(data)
    counts = "--counts=deaths_treated,n_treated,deaths_control,n_control"
    assess = "assess", "data.csv", counts, "--null=0.1", "--alternative=0.08"
    assert "not a page or a plot" in regsim(*assess, "--report=data.csv", "--force").refusal
    assert "data.csv is a file" in regsim(*assess, "--plot=data.csv/a.svg").refusal
    assert Path("data.csv").read_bytes() == data
    Path("a.svg").write_text("earlier")
    assert "use --force" in regsim(*assess, "--plot=a.svg").refusal
    assert regsim(*assess, "--plot=a.svg", "--report=a.html", "--force").status == 0
    assert "<svg" in Path("a.svg").read_text(encoding="utf-8")
    assert "9.9379" in Path("a.html").read_text(encoding="utf-8")

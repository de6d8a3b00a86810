"""The manual's examples run, and its references are complete.

On each page, in order: a `toml` block that opens with a file's name is saved under it; `python`
blocks run, and so do the lines of `sh` blocks that call regsim; and each line of a `text` block
must be part of what the block before it printed.
"""

import os
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest
import typer

import regsim as rs
from regsim.cli import app
from regsim.scenario.drugs import Component, Weighted
from regsim.trials.endpoints import Endpoint
from regsim.trials.priors import Prior

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def section(page, heading):
    return re.search(rf"^#+ {heading}\n(.*?)(?=^##|\Z)", read(page), re.M | re.S)[1]


def as_code(text):
    """The names that open a span of code, such as size in `size = 4`."""
    return {re.match(r"[\w.-]*", span)[0] for span in re.findall(r"`([^`\n]+)`", text)}


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", read(page), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*command):
        environment = os.environ | {"PATH": path}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return " ".join(done.stdout.decode().split())

    for language, body in blocks(page):
        if language == "toml":
            (tmp_path / body.split()[1]).write_text(body, encoding="utf-8")
        elif language == "python":
            printed = run(sys.executable, "-c", body)
        elif language == "sh":
            lines = body.replace("\\\n", "").splitlines()
            calls = [line for line in lines if line.startswith("regsim ")]
            printed = run("bash", "-ec", "\n".join(calls))
        else:
            for line in body.splitlines():
                assert " ".join(line.split()) in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_source_paths_exist(page):
    links = [page.parent / link for link in re.findall(r"\]\(([^)#:]+)[)#]", read(page))]
    sources = [
        ROOT / path for path in re.findall(r"\b(?:regsim|benchmarks)/[\w/]+\.py", read(page))
    ]
    assert [path for path in links + sources if not path.exists()] == []


SECTIONS = {
    "Top level": [rs.Scenario],
    "Endpoint": [Endpoint],
    "Priors": [Prior],
    "Stakes": [rs.Stakes],
    "Drugs": [rs.Drugs, Component],
    "Designs": [rs.Design],
    "Allocation": [rs.Allocation, rs.Expert],
    "Regulators": [rs.Regulator],
    "Thresholds": [rs.Threshold],
    "Sponsors": [rs.Sponsor, rs.Learner],
    "Market": [rs.MarketRules],
    "Readers": [rs.Reader],
    "Truth": [rs.Truth, Weighted],
}


@pytest.mark.parametrize("heading", SECTIONS)
def test_every_scenario_key_kind_and_choice_is_documented(heading):
    text = section("scenarios.md", heading)
    for table in SECTIONS[heading]:
        for model in table.kinds.values() if hasattr(table, "kinds") else [table]:
            if not model.__module__.startswith("regsim."):
                continue  # a kind that another test added
            assert {*model.model_fields, getattr(model, "kind", "")} - as_code(text) <= {""}
            for field in model.model_fields.values():
                if typing.get_origin(field.annotation) is typing.Literal:
                    assert all(str(each) in text for each in typing.get_args(field.annotation))


def test_every_command_and_option_is_documented():
    text = read("commands.md") + read("assess.md")
    for name, command in typer.main.get_command(app).commands.items():
        assert f"regsim {name}" in text
        options = {option for each in command.params for option in each.opts if option[0] == "-"}
        assert options <= set(re.findall(r"--[\w-]+", text))


def test_every_table_and_column_is_documented(tmp_path):
    scenario = rs.read_scenario("mixed", {"rounds": 1})
    rs.run(scenario, tmp_path / "run")
    rs.compare(scenario, tmp_path / "comparison")
    rs.sweep(scenario, {"seed": [1]}, exact=True, out=tmp_path / "sweep")
    for result in map(rs.load, tmp_path.iterdir()):
        for table in result.tables:
            columns = getattr(result, table).columns.drop(["policy", "seed"], errors="ignore")
            names = {re.sub(r"_se$|(?<=\.).*", "", column) for column in columns}
            documented = {
                name.removesuffix("DESIGN") for name in as_code(section("results.md", table))
            }
            assert names <= documented, table

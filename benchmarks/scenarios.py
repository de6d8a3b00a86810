"""Time every bundled scenario from Python, at its own size and at ten times each dimension.

Each figure is one call, after the kernels are loaded and with no evaluation kept from an earlier.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from rich.console import Console
from rich.table import Column, Table
from scoreboard import fresh_time

import regsim as rs
from regsim.scenario.bundled import bundled


def seconds(job: Callable[[rs.Scenario], Any], scenario: rs.Scenario) -> str:
    return f"{fresh_time(partial(job, scenario)):.2f}"


def row(scenario: rs.Scenario) -> list[str]:
    run, compare = partial(rs.run, progress=False), partial(rs.compare, progress=False)
    compare(scenario.but(rounds=1))
    rs.design(scenario)
    crowded = scenario.but(sponsors=[each.but(count=10 * each.count) for each in scenario.sponsors])
    larger = {name: design.resized(10 * design.size) for name, design in scenario.designs.items()}
    enlarged = crowded, scenario.but(rounds=10 * scenario.rounds), scenario.but(designs=larger)
    return [
        *(seconds(job, scenario) for job in (rs.solve, rs.design, run, compare)),
        *(seconds(compare, each) for each in enlarged),
    ]


if __name__ == "__main__":
    jobs = "solve", "design", "run", "compare", "10× sponsors", "10× rounds", "10× patients"
    table = Table("seconds", *(Column(job, justify="right") for job in jobs), box=None)
    for name in sys.argv[1:] or bundled():
        print(name, file=sys.stderr)
        table.add_row(name, *row(rs.read_scenario(name)))
    Console(width=max(110, Console().width)).print(table)

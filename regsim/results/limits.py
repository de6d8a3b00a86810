"""How large a simulation or a sweep may be."""

from regsim.errors import InputError
from regsim.scenario.scenario import Scenario

MOST_DRUGS = 2_000_000_000
MOST_ROWS_IN_MEMORY = 50_000_000
MOST_DRUGS_KEPT = 10_000_000  # by a Market that is stepped by hand
MOST_TASKS = 200_000  # a sweep's points × replicates


def check_size(scenario: Scenario, in_memory: bool = False) -> None:
    drugs = scenario.rounds * scenario.sponsor_count
    if drugs > MOST_DRUGS:
        raise InputError(f"rounds: rounds × sponsors can be at most {MOST_DRUGS:,}, not {drugs:,}")
    per_drug = max(sponsor.attempts for sponsor in scenario.sponsors) + len(scenario.readers)
    per_round = len(scenario.designs) * len(scenario.regulators) + len(scenario.sponsors)
    rows = drugs * per_drug + scenario.rounds * per_round
    if in_memory and rows > MOST_ROWS_IN_MEMORY:
        raise InputError(
            f"rounds: the log could reach {rows:,} rows, and memory takes {MOST_ROWS_IN_MEMORY:,}; "
            "give `out` to stream it to a folder, or log=False to keep only the summaries"
        )

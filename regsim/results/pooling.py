"""What a sweep's table adds up to."""

import numpy as np
import pandas as pd

from regsim.scenario.files import settings_text
from regsim.scenario.policies import CONSTANT_POLICIES

GAINS = {
    "ban_gain": ("ban", "naive"),
    "penalty_gain": ("optimal", "uniform"),
    "design_gain": ("tailored", "blind"),
}
"""Each is what the first policy earns beyond the second."""


def varied_keys(points: pd.DataFrame) -> list[str]:
    """The columns of a sweep's table that hold what was varied."""
    columns = list(points.columns)
    return columns[columns.index("point") + 1 : columns.index("replicate")]


def policies_in(points: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys([*CONSTANT_POLICIES, *points.policy.dropna()]))


def gains_in(points: pd.DataFrame) -> list[str]:
    policies = set(policies_in(points))
    return [name for name, pair in GAINS.items() if policies.issuperset(pair)]


def slices(table: pd.DataFrame, keys: list[str]) -> dict[str, pd.DataFrame]:
    """The rows at each setting of these keys, by a text that names the setting."""
    if not keys:
        return {"": table}
    return {
        settings_text(dict(zip(keys, values, strict=True)), keys): part
        for values, part in table.groupby(keys, sort=False, dropna=False, observed=True)
    }


def pooled(points: pd.DataFrame) -> pd.DataFrame:
    """A row for each point of a sweep, with replicates averaged.

    It has each policy's true utility, `ban_gain` (ban − naive) and `penalty_gain` (optimal −
    uniform), and with schedules `design_gain` (tailored − blind), each with its standard error.
    """
    facts = [name for name in ("condition_margin", "mechanism") if name in points]
    table = points.groupby("point")[varied_keys(points) + facts].first()
    sources = {policy: (policy, "true_utility") for policy in policies_in(points)}
    sources |= {"ban_gain": ("ban", "gain"), "penalty_gain": ("optimal", "gain_over_uniform")}
    for name, (policy, column) in sources.items():
        rows = points[points.policy == policy]
        table[name] = rows[column].groupby(rows.point).mean()
        variances = (rows[f"{column}_se"] ** 2).groupby(rows.point)
        table[f"{name}_se"] = np.sqrt(variances.mean() / variances.size())
    if "design_gain" in gains_in(points):
        table["design_gain"] = table.tailored - table.blind
        table["design_gain_se"] = table.tailored_se + table.blind_se
    return table.reset_index()

"""One colour for each policy and design, in every figure and on the page.

They are Okabe and Ito's, and a few of Tol's, which stay apart under the common kinds of colour
blindness.
"""

from collections.abc import Iterable
from itertools import cycle

BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, YELLOW, BLACK, GREY = "#56B4E9", "#CC79A7", "#F0E442", "#000000", "#808080"
CYCLE = [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, BLACK, YELLOW]

POLICIES = {
    "naive": GREY,
    "ban": VERMILION,
    "uniform": SKY,
    "optimal": GREEN,
    "blind": ORANGE,
    "tailored": BLUE,
    "informed": PURPLE,
    "own": BLACK,
}
MECHANISMS = {"deterrence": VERMILION, "stronger evidence": SKY, "both": PURPLE, "none": YELLOW}
_DESIGNS = {"fixed": BLUE, "target": ORANGE}


def policy_colours(names: Iterable[str]) -> dict[str, str]:
    """A scenario's named policies take the darker shades that regsim's own leave free."""
    spare = cycle(["#882255", "#999933", "#332288", "#44AA99", "#AA4499", "#661100"])
    return {name: POLICIES.get(name) or next(spare) for name in names}


def design_colours(names: Iterable[str]) -> dict[str, str]:
    names = list(names)
    spare = cycle(c for c in CYCLE if c not in [_DESIGNS.get(name) for name in names])
    return {name: _DESIGNS.get(name) or next(spare) for name in names}

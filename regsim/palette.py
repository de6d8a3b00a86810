"""One colour for each policy and design, in every figure and on the page.

Most of the first few are Okabe and Ito's or Tol's, which stay apart under the common kinds of
colour blindness. Green, red, pink and grey say what became of a drug, so no design has them.
"""

import colorsys
from collections.abc import Iterable, Iterator
from itertools import count

BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, YELLOW, BLACK, GREY = "#56B4E9", "#CC79A7", "#F0E442", "#000000", "#808080"
FAINT = "#B5B5B5"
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
# The first few are unlike the paler blues and oranges of smaller sizes.
_OTHER_DESIGNS = (
    "#6A1B9A", "#999933", "#7B4B2A", SKY, "#332288", YELLOW, "#003F5C", "#DDCC77", "#9D8DF1",
    "#00CFE0", "#5C5C00", "#C49A6C", "#3D5AFE", "#B8E0F5", "#3E2723", "#FFD8A8", "#607D8B",
    "#D1C4E9",
)  # fmt: skip
_OTHER_POLICIES = ("#882255", "#999933", "#332288", "#44AA99", "#AA4499", "#661100")


def _without_end(colours: Iterable[str]) -> Iterator[str]:
    """Once they run out, hues follow a golden angle apart, so that none comes twice."""
    yield from colours
    for step in count():
        yield _hex(colorsys.hsv_to_rgb(step * 0.381966 % 1, 0.6, 0.75))


def _hex(channels: Iterable[float]) -> str:
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def policy_colours(names: Iterable[str]) -> dict[str, str]:
    """A scenario's named policies take the darker shades that regsim's own leave free."""
    spare = _without_end(_OTHER_POLICIES)
    return {name: POLICIES.get(name) or next(spare) for name in names}


def group_colours(names: Iterable[str]) -> dict[str, str]:
    return dict(zip(names, _without_end(("#882255", "#44AA99")), strict=False))


def design_colours(names: Iterable[str]) -> dict[str, str]:
    names = list(dict.fromkeys(names))
    unclaimed = [colour for name, colour in _DESIGNS.items() if name not in names]
    spare = _without_end([*unclaimed, *_OTHER_DESIGNS])
    return {name: _DESIGNS.get(name) or next(spare) for name in names}


def size_colours(colour: str, sizes: Iterable[int]) -> dict[int, str]:
    """A design's largest size has its colour, and smaller sizes are ever paler."""
    sizes, channels = sorted(sizes), [byte / 255 for byte in bytes.fromhex(colour[1:])]
    strengths = {size: (index + 1) / len(sizes) for index, size in enumerate(sizes)}
    return {
        size: _hex(1 - strength * (1 - channel) for channel in channels)
        for size, strength in strengths.items()
    }

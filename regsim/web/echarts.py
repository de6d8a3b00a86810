"""The pieces of an ECharts option that the page's charts are built from."""

from typing import Any

import numpy as np
from pydantic_core import to_json

Option = dict[str, Any]

# A key is text beside the chart, where long names fold and cannot cover anything.
GLYPHS = {"circle": ("●", "○"), "triangle": ("▲", "△"), "rect": ("■", "□"), "diamond": ("◆", "◇")}
"""By symbol: filled, and hollow."""


def as_json(option: Any) -> str:
    """JSON has no NaN or infinity, so those become gaps."""
    return to_json(option, inf_nan_mode="null").decode()


def points(x: Any, y: Any) -> list[list[float]]:
    return np.column_stack(np.broadcast_arrays(np.atleast_1d(x), y)).tolist()


def line(name: str, colour: str, data: Any, dashed: bool = False, width: float = 2) -> Option:
    """With no name, it stays out of the key."""
    style = {"width": width, "type": "dashed" if dashed else "solid"}
    series = {"type": "line", "name": name, "color": colour, "data": data}
    # A line through a single point would not show.
    symbol = "circle" if len(data) == 1 else "none"
    return series | {"lineStyle": style, "symbol": symbol, "symbolSize": 7}


def bars(name: str, colour: str, data: Any) -> Option:
    series = {"type": "bar", "name": name, "color": colour, "data": data}
    return series | {"stack": "all", "barCategoryGap": "25%", "barMaxWidth": 60}


def dots(name: str, colour: str, data: Any, size: Any, symbol: str = "circle") -> Option:
    series = {"type": "scatter", "name": name, "color": colour, "data": data, "z": 3}
    return series | {"symbolSize": size, "symbol": symbol, "itemStyle": {"opacity": 1}}


def band(colour: str, x: Any, y: Any, se: Any) -> Option:
    """Two standard errors on each side: a filled line that runs out above and back below."""
    x, y, se = (column[se > 0] for column in (x, y, se))
    outline = points(np.append(x, x[::-1]), np.append(y + 2 * se, (y - 2 * se)[::-1]))
    return line("", colour, outline, width=0) | {"areaStyle": {"color": colour, "opacity": 0.16}}


def across(name: str, end_labels: str = "min max", **more: Any) -> Option:
    """An x axis. `end_labels` lists the ends that get a label, which suits only a round number."""
    label = {f"show{end.title()}Label": False for end in ("min", "max") if end not in end_labels}
    return {
        "type": "value",
        "name": name,
        "nameLocation": "middle",
        "nameGap": 26,
        "axisLabel": label | {"hideOverlap": True},
        "axisLine": {"onZero": False},
        "splitLine": {"lineStyle": {"color": "#efefef"}},
    } | more


def up(name: str, end_labels: str = "min max", **more: Any) -> Option:
    return across(name, end_labels, nameGap=46) | more


def key_of(option: Option) -> list[dict[str, str]]:
    return [
        {"name": series["name"], "colour": series["color"], "glyph": _glyph(series)}
        for series in option["series"]
        if series["name"]
    ]


def _glyph(series: Option) -> str:
    if "areaStyle" in series:
        return "■"
    if series["type"] == "line":
        return "╍╍" if series["lineStyle"]["type"] == "dashed" else "━━"
    filled, hollow = GLYPHS[series.get("symbol", "rect")]
    if isinstance(series.get("symbolSize"), list):
        return "━"
    return hollow if "borderColor" in series.get("itemStyle", ()) else filled


def chart(series: list[Option], x: Option, y: Option, **margins: int) -> Option:
    grid = {"left": 62, "right": 14, "top": 10, "bottom": 42} | margins

    def sized(font: int) -> Option:
        text, scale = {"fontSize": font}, font / 12
        return {"grid": {side: margin * scale for side, margin in grid.items()}} | {
            name: {"axisLabel": text, "nameTextStyle": text, "nameGap": axis["nameGap"] * scale}
            for name, axis in (("xAxis", x), ("yAxis", y))
        }

    return {
        "animation": False,
        "grid": grid,
        "xAxis": x,
        "yAxis": y,
        "series": [each | {"silent": True} for each in series],
        # Larger text where the page is projected.
        "media": [{"query": {"minWidth": 470}, "option": sized(15)}, {"option": sized(12)}],
    }

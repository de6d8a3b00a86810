"""The page's charts, as ECharts options. Their size does not grow with the rounds played."""

import math
from collections import defaultdict
from itertools import cycle
from typing import Any

import numpy as np

from regsim import palette
from regsim.market.rounds import Round
from regsim.scenario.scenario import NO_TRIAL_NAME
from regsim.trials.arrays import Floats
from regsim.views.wording import deterrence_label, threshold_text
from regsim.web.echarts import Option, axis, band, chart, dots, line, points
from regsim.web.session import Moment, Session

ByFate = dict[tuple[bool, bool], list[Any]]

MOST_SPONSORS, MOST_PATHS, MOST_LOOKS, MOST_MOMENTS = 400, 100, 50, 120
SYMBOLS = ("triangle", "circle", "rect", "diamond", "pin")
FAINT = "#b5b5b5"
# By (approved, works). The last is drawn on top.
FATES = {
    (False, False): ("rightly refused", FAINT),
    (False, True): ("missed", palette.PURPLE),
    (True, True): ("true approval", palette.GREEN),
    (True, False): ("false approval", palette.VERMILION),
}


def sponsors(session: Session) -> Option:
    """The agents on a grid: the shape is a sponsor's kind, and the colour its choice."""
    market, names = session.market, [*session.game.names, NO_TRIAL_NAME]
    agents = market.sponsors[:: math.ceil(len(market.sponsors) / MOST_SPONSORS) or 1]
    columns, places = math.ceil(math.sqrt(len(agents) or 1)), defaultdict(list)
    for index, agent in enumerate(agents):
        choice = agent.offer.option if agent.offer else -1
        design = names[market.cast.options.design[choice]] if agent.drug else ""
        regulator = market.cast.options.regulator[choice]
        elsewhere = market.regulators[regulator].kind.name if regulator > 0 else ""
        places[agent.kind.kind, design, elsewhere].append([index % columns, index // columns])
    colours, series = palette.design_colours(session.game.names), []
    symbols = dict(zip(dict.fromkeys(kind for kind, _, _ in places), cycle(SYMBOLS)))
    for (kind, design, elsewhere), data in sorted(places.items(), reverse=True):
        name = kind + f": {design}" * bool(design) + f" at {elsewhere}" * bool(elsewhere)
        colour = colours.get(design, FAINT)
        series.append(dots(name, colour, data, min(170 / columns, 26), symbols[kind]))
        if elsewhere:
            series[-1]["itemStyle"] |= {"color": "white", "borderColor": colour, "borderWidth": 2}
    across = axis("", 0, show=False, min=-0.6, max=columns - 0.4)
    down = axis("", 0, show=False, min=-0.6, max=(len(agents) - 1) // columns + 0.6, inverse=True)
    return chart(series, across, down, left=8, right=8, bottom=4)


def trials(session: Session) -> Option:
    """The last round's trials with the first regulator, replayed, against its thresholds."""
    game, last = session.game, session.last
    thresholds = last.announcements[0] if last else session.announced
    finite = [r for d in range(len(thresholds)) if (r := session.ratio(d, thresholds)) < 1e30]
    top = 10.0 ** max(math.ceil(math.log10(max(finite, default=1)) + 1), 3)
    ends, paths = _replayed(last, top) if last else ({}, {})
    series = []
    for fate, (name, colour) in FATES.items():
        series += [line("", colour, paths.get(fate, []), width=0.9)]
        series += [dots(name, colour, ends.get(fate, []), 7)]
    largest = max(trial.design.size for trial in game.trials)
    for design, (name, colour) in enumerate(palette.design_colours(game.names).items()):
        threshold, looks = thresholds[design], game.actions[design].looks
        shown = np.unique(np.linspace(0, len(looks) - 1, MOST_LOOKS).astype(int))
        n = looks[shown] if len(looks) > 1 else looks + np.array([-0.05, 0.05]) * largest
        label = threshold_text(threshold) if isinstance(threshold, float) else "boundary"
        label = f"{name}: {'banned' if threshold == math.inf else label}"
        series.append(
            line(
                label,
                colour,
                points(n, game.actions[design].ratios_needed(threshold)[shown]),
                width=3,
            )
        )
    across = axis("patients", 26, "min", min=0, max=1.06 * largest)
    return chart(series, across, axis("likelihood ratio", 48, type="log", min=1 / top, max=top))


def _replayed(round: Round, top: float) -> tuple[ByFate, ByFate]:
    """Where the trials ended, kept within the chart, and the paths of some that had looks."""
    batches = [batch for batch in round.batches if batch.regulator == 0]
    ends: ByFate = defaultdict(list)
    paths: ByFate = defaultdict(list)
    total = sum(len(batch.n) for batch in batches)
    for batch in batches:
        looks, share = batch.trial.looks, len(batch.n) / total
        works = round.intake.effective[batch.sponsors[: math.ceil(MOST_SPONSORS * share)]]
        fates = list(zip(batch.approved.tolist(), works.tolist(), strict=False))
        heights = np.exp((batch.carried + batch.log_lr).clip(-math.log(top), math.log(top)))
        for fate, end in zip(
            fates, points(batch.n[: len(fates)], heights[: len(fates)]), strict=True
        ):
            ends[fate].append(end)
        for row, path in enumerate(
            batch.paths(math.ceil(MOST_PATHS * share)) if len(looks) > 1 else ()
        ):
            stop = batch.stops.look[row]
            shown = np.append(np.arange(0, stop, math.ceil(len(looks) / MOST_LOOKS)), stop)
            ratios = np.exp((batch.carried[row] + np.append(0, path[shown])).clip(-80, 80))
            paths[fates[row]] += [*points(np.append(0, looks[shown]), ratios), None]
    return ends, paths


def _history(session: Session) -> dict[str, Floats]:
    """The columns of an evenly thinned history, which ends at the last round."""
    shown = session.history[:: -max(len(session.history) // MOST_MOMENTS, 1)][::-1]
    return {name: np.array([getattr(each, name) for each in shown]) for name in Moment._fields}


def _rounds_axis(session: Session) -> Option:
    return axis("round", 26, "min", min=0, max=max(session.market.steps, 10), minInterval=1)


def utility(session: Session) -> Option:
    history, end = _history(session), max(session.market.steps, 10)
    rounds, played = history["round"], history["utility"]
    now, naive = session.expected.true_utility, session.naive.true_utility
    solved = np.append(history["solved"], now)
    word = "exact" if not session.expected.utility_se else "solved"
    steps = points([0, *rounds, end], [solved[0], *solved])
    series = [
        band(palette.BLACK, rounds, played, history["utility_se"]),
        line("as played", palette.BLACK, points(rounds, played)),
        line("in theory" if session.set_aside else word, palette.GREEN, steps, True)
        | {"step": "start"},
        line("naive policy", palette.POLICIES["naive"], points([0, end], naive), dashed=True),
    ]
    # The first rounds after a change are too noisy to set the scale.
    levels = [naive, *solved, *played[-1:]]
    margin = max(np.ptp(levels) / 2, session.game.effects.share_working / 4)
    limits = {"min": min(levels) - margin, "max": max(levels) + margin}
    return chart(series, _rounds_axis(session), axis("utility per drug", 46, "", **limits))


def shares(session: Session) -> Option:
    history, colours = _history(session), palette.design_colours(session.game.names)
    rounds, rate = history["round"], 100 * history["false_approval_rate"]
    by_design = 100 * history["shares"].reshape(len(rounds), len(colours)).T
    series = [
        line(name, colour, points(rounds, by_design[design]), dashed=design % 2 == 1)
        for design, (name, colour) in enumerate(colours.items())
    ]
    errors = band(palette.VERMILION, rounds, rate, 100 * history["false_approval_rate_se"])
    false_approvals = line("false approvals", palette.VERMILION, points(rounds, rate))
    series += [each | {"yAxisIndex": 1} for each in (errors, false_approvals)]
    most, red = (
        min(5 * math.ceil(np.nanmax(rate, initial=2) * 0.3), 100),
        {"color": palette.VERMILION},
    )
    right = axis(
        "% of useless drugs",
        28,
        min=0,
        max=most,
        interval=most / 5,
        nameTextStyle=red,
        axisLabel=red,
    )
    left = axis("% of sponsors", 34, min=0, max=100)
    return chart(series, _rounds_axis(session), left, right, left=50, right=44)


def penalty(session: Session) -> Option:
    curve, ratio = session.curve, session.ratio(session.focus, session.policy)
    at, now = np.clip(ratio, curve.ratio[0], curve.ratio[-1]), session.expected.true_utility
    where = "" if at == ratio else " (a ban)" if ratio == math.inf else " (off the scale)"
    series = [
        band(palette.BLACK, curve.ratio, curve.utility, curve.utility_se),
        line("", palette.BLACK, points(curve.ratio, curve.utility)),
        dots(f"your policy{where}", palette.GREEN, points(at, now), 15),
    ]
    if curve.deterrence:
        heights = [min(curve.utility.min(), now), max(curve.utility.max(), now)]
        name = deterrence_label(curve.deterrence)
        series.append(line(name, palette.VERMILION, points(curve.deterrence, heights), dashed=True))
    low, high = 10.0 ** np.floor(np.log10(curve.ratio[[0, -1]]) + np.array([0, 1]))
    across = axis(f"ratio asked of {curve.design}", 26, "min", type="log", min=low, max=high)
    return chart(series, across, axis("utility per drug", 46, scale=True))

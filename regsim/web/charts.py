"""The page's charts, as ECharts options. Their size does not grow with the rounds played."""

import math
from collections import Counter, defaultdict
from itertools import cycle
from typing import Any

import numpy as np

from regsim import palette
from regsim.game.response import NO_TRIAL
from regsim.market.rounds import Round
from regsim.scenario.scenario import NO_TRIAL_NAME
from regsim.trials.arrays import Floats
from regsim.trials.thresholds import ThresholdLike
from regsim.views.wording import deterrence_label, is_ban, percent
from regsim.web.echarts import GLYPHS, Option, axis, band, bars, chart, dots, line, points
from regsim.web.session import Moment, Session

ByFate = dict[tuple[bool, bool], list[Any]]
History = dict[str, Floats]

MOST_SPONSORS, MOST_PATHS, MOST_LOOKS, MOST_MOMENTS, MOST_BARS = 400, 100, 50, 120, 8
# By (approved, works). The last is drawn on top.
FATES = {
    (False, False): ("rightly refused", palette.FAINT),
    (False, True): ("missed", palette.PURPLE),
    (True, True): ("true approval", palette.GREEN),
    (True, False): ("false approval", palette.VERMILION),
}


def drawn(session: Session) -> dict[str, Option]:
    """The charts that this scenario calls for, by the name of their panel."""
    history = _history(session)
    charts = {"sponsors": sponsors(session), "trials": trials(session)}
    charts |= {"penalty": penalty(session), "utility": utility(session, history)}
    if session.scenario.drugs:
        charts["effects"] = effects(session)
    if session.is_open:
        charts["sizes"] = sizes(session)
    if session.scenario.firms_can_close:
        charts |= {"firms": firms(session, history), "capital": capital(session, history)}
    charts["shares"] = shares(session, history)
    return charts | {"false_approvals": false_approvals(session, history)}


def sponsors(session: Session) -> Option:
    """The agents on a grid: the shape is a sponsor's kind, and the colour its choice."""
    everyone, you = session.market.sponsors, session.scenario.regulators[0].name
    agents = everyone[:: max(math.ceil(len(everyone) / MOST_SPONSORS), 1)]
    agents.sort(key=lambda agent: agent.group.index)  # entrants join their own kind
    columns, places = max(math.ceil(math.sqrt(len(agents))), 1), defaultdict(list)
    for index, agent in enumerate(agents):
        design, elsewhere = NO_TRIAL_NAME if agent.drug else "", ""
        if offer := agent.offer:
            design, elsewhere = offer.design, "" if offer.regulator == you else offer.regulator
        places[agent.kind.kind, design, elsewhere].append([index % columns, index // columns])
    colours, series = palette.design_colours(session.game.names), []
    kinds = dict.fromkeys(group.kind for group in session.scenario.sponsors)
    symbols = dict(zip(kinds, cycle(GLYPHS)))
    for (kind, design, elsewhere), data in sorted(places.items(), reverse=True):
        name = f"{kind}: {design or 'yet to choose'}"
        if elsewhere:
            name += f" at {elsewhere}"
        colour = colours.get(design, palette.FAINT)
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
    finals = [each.ratios_needed(t)[-1] for each, t in zip(game.actions, thresholds, strict=True)]
    highest = max((ratio for ratio in finals if ratio < 1e30), default=1)
    top = 10.0 ** max(math.ceil(math.log10(highest) + 1), 3)
    ends, paths = _replayed(last, top) if last else ({}, {})
    series = []
    for fate, (name, colour) in FATES.items():
        series += [line("", colour, paths.get(fate, []), width=0.9)]
        series += [dots(name, colour, ends.get(fate, []), 7)]
    largest = max(trial.design.size for trial in game.trials)
    for design, (name, colour) in enumerate(palette.design_colours(game.names).items()):
        if not is_ban(thresholds[design]):
            series.append(_threshold(session, design, thresholds[design], name, colour))
    across = axis("patients", 26, "min", min=0, max=1.06 * largest)
    return chart(series, across, axis("likelihood ratio", 48, type="log", min=1 / top, max=top))


def _threshold(
    session: Session, design: int, threshold: ThresholdLike, name: str, colour: str
) -> Option:
    """Marks at the looks, unjoined, because a path that passes between two crosses nothing."""
    actions, name = session.game.actions[design], f"threshold for {name}"
    if isinstance(threshold, float) and len(actions.looks) > MOST_LOOKS:
        return line(name, colour, points(actions.looks[[0, -1]], threshold), width=3)
    shown = np.unique(np.linspace(0, len(actions.looks) - 1, 3 * MOST_LOOKS).astype(int))
    marks = points(actions.looks[shown], actions.ratios_needed(threshold)[shown])
    # Later designs get narrower marks, so that equal thresholds all show.
    width = max(min(120 / len(shown), 30) * 0.65 ** (design % 3), 3)
    return dots(name, colour, marks, [width, 4], "rect") | {"z": 4}


def _replayed(round: Round, top: float) -> tuple[ByFate, ByFate]:
    """Where the trials ended, kept within the chart, and the paths of some that had looks."""
    batches = [batch for batch in round.batches if batch.regulator == 0]
    ends: ByFate = defaultdict(list)
    paths: ByFate = defaultdict(list)
    total = sum(len(batch.n) for batch in batches)
    for batch in batches:
        looks, share = batch.trial.looks, len(batch.n) / total
        works = round.intake.effective[batch.sponsors[: math.ceil(MOST_SPONSORS * share)]]
        approved = batch.won & round.approved[batch.sponsors]  # it may take several wins
        fates = list(zip(approved.tolist(), works.tolist(), strict=False))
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


def _history(session: Session) -> History:
    """The columns of an evenly thinned history, which ends at the last round."""
    shown = session.history[:: -max(len(session.history) // MOST_MOMENTS, 1)][::-1]
    return {name: np.array([getattr(each, name) for each in shown]) for name in Moment._fields}


def _rounds_axis(session: Session) -> Option:
    return axis("round", 26, "min", min=0, max=max(session.market.steps, 10), minInterval=1)


def utility(session: Session, history: History) -> Option:
    rounds, played, end = history["round"], history["utility"], max(session.market.steps, 10)
    series = [
        band(palette.BLACK, rounds, played, history["utility_se"]),
        line("as played", palette.BLACK, points(rounds, played)),
    ]
    grey = palette.POLICIES["naive"]
    if session.set_aside:  # the solution is of another game, so it has no place here
        heights = [*history["naive"][-1:], *played[len(played) // 10 :: max(len(played) // 9, 1)]]
        series += [
            band(grey, rounds, history["naive"], history["naive_se"]),
            line("naive policy, as played", grey, points(rounds, history["naive"]), dashed=True),
        ]
    else:
        solved = np.append(history["solved"], session.expected.true_utility)
        heights = [session.naive.true_utility, *solved]
        steps = points([0, *rounds, end], [solved[0], *solved])
        word = "solved" if session.expected.utility_se else "exact"
        series += [
            line(word, palette.GREEN, steps, dashed=True) | {"step": "start"},
            line("naive policy", grey, points([0, end], heights[0]), dashed=True),
        ]
    # The first rounds after a change are too noisy to set the scale.
    heights = [each for each in (*heights, *played[-1:]) if not math.isnan(each)] or [0]
    margin = max(np.ptp(heights) / 2, session.game.effects.share_working / 4)
    limits = {"min": min(heights) - margin, "max": max(heights) + margin}
    return chart(series, _rounds_axis(session), axis("utility per drug", 46, "", **limits))


def shares(session: Session, history: History) -> Option:
    colours = palette.design_colours(session.game.names) | {NO_TRIAL_NAME: palette.FAINT}
    by_design = 100 * history["shares"].reshape(-1, len(colours)).T
    series = [
        line(name, colour, points(history["round"], by_design[design]), dashed=design % 2 == 1)
        for design, (name, colour) in enumerate(colours.items())
        if name != NO_TRIAL_NAME or by_design[design].any()
    ]
    return chart(series, _rounds_axis(session), axis("% of sponsors", 46, min=0, max=100))


def firms(session: Session, history: History) -> Option:
    series = _by_group(session, history["round"], history["firms"])
    up = axis("firms", 46, "min", min=0, max=session.scenario.sponsor_count, minInterval=1)
    return chart(series, _rounds_axis(session), up)


def capital(session: Session, history: History) -> Option:
    """A group that has no firm left, or unlimited capital, has no line."""
    each = history["capital"] / np.where(history["firms"] > 0, history["firms"], np.nan)
    series = _by_group(session, history["round"], each)
    return chart(series, _rounds_axis(session), axis("mean capital", 46, min=0))


def _by_group(session: Session, rounds: Floats, values: Floats) -> list[Option]:
    colours = palette.group_colours(session.scenario.group_names())
    columns = values.reshape(-1, len(colours)).T
    return [
        line(name, colour, points(rounds, column))
        for (name, colour), column in zip(colours.items(), columns, strict=True)
    ]


def false_approvals(session: Session, history: History) -> Option:
    rounds, rate = history["round"], 100 * history["false_approval_rate"]
    series = [
        band(palette.VERMILION, rounds, rate, 100 * history["false_approval_rate_se"]),
        line("as played", palette.VERMILION, points(rounds, rate)),
    ]
    limit = session.scenario.stakes.max_alpha or 0
    if limit:
        across = points([0, max(session.market.steps, 10)], 100 * limit)
        series.append(line(f"limit for each design: {percent(limit)}", palette.BLACK, across, True))
    most = min(5 * math.ceil(np.nanmax(rate, initial=max(100 * limit, 2)) * 0.3), 100)
    up = axis("% of useless drugs", 46, min=0, max=most, interval=most / 5)
    return chart(series, _rounds_axis(session), up)


def penalty(session: Session) -> Option:
    curve, _, within_limit = session.penalty
    threshold, now = session.policy[session.focus], session.expected.true_utility
    allowed = np.where(within_limit, curve.utility, np.nan)
    name = "in the simpler game" if session.set_aside else ""
    series = [band(palette.BLACK, curve.ratio, curve.utility, curve.utility_se)]
    if not within_limit.all():
        series.append(line("over the limit", palette.FAINT, points(curve.ratio, curve.utility)))
    series.append(line(name, palette.BLACK, points(curve.ratio, allowed)))
    yours = "where you started" if session.announced != session.policy else "your policy"
    if isinstance(threshold, float):
        at = np.clip(threshold, curve.ratio[0], curve.ratio[-1])
        if at != threshold:
            yours += " (a ban)" if is_ban(threshold) else " (off the scale)"
        series.append(dots(yours, palette.GREEN, points(at, now), 15))
    else:
        across = points(curve.ratio[[0, -1]], now)
        series.append(line(f"{yours}, which is no single ratio", palette.GREEN, across, True))
    if curve.deterrence:
        heights = [min(curve.utility.min(), now), max(curve.utility.max(), now)]
        name = deterrence_label(curve.deterrence)
        series.append(line(name, palette.GREY, points(curve.deterrence, heights), dashed=True))
    low, high = 10.0 ** np.floor(np.log10(curve.ratio[[0, -1]]) + np.array([0, 1]))
    asked = axis(f"threshold for {_short(curve.design)}", 26, "min", type="log", min=low, max=high)
    up = axis("utility per drug", 46, scale=True)
    # The losses from a very low threshold must not flatten the part that matters.
    floor = min(now, curve.utility.max() - 3 * session.game.effects.share_working)
    if curve.utility.min() < floor < now:
        up = axis("utility per drug", 46, "max", min=floor)
    return chart(series, asked, up)


def _short(name: str) -> str:
    return name if len(name) <= 24 else f"{name[:23]}…"


def effects(session: Session) -> Option:
    fates, worthwhile = session.fates, session.game.effects.worthwhile
    layers = np.cumsum(list(fates.by_effect.values()), axis=0) * 100 / max(fates.drugs, 1)
    colours = {"approved": palette.GREEN, "refused": palette.GREY, NO_TRIAL_NAME: "#D9D9D9"}
    series = [
        line(name, colour, points(fates.edges, np.append(tops, tops[-1])), width=0)
        | {"step": "end", "areaStyle": {"opacity": 1}, "z": 2 - index}
        for index, ((name, colour), tops) in enumerate(zip(colours.items(), layers, strict=True))
    ]
    upright = points(worthwhile, [0, max(layers.max(), 1)])
    series.append(line(f"worthwhile: {worthwhile:g}", palette.BLACK, upright, True) | {"z": 4})
    name = f"true effect ({session.scenario.endpoint.better} is better)"
    across = axis(name, 26, "", min=fates.edges[0], max=fates.edges[-1])
    return chart(series, across, axis("% of drugs", 46, min=0))


def sizes(session: Session) -> Option:
    """A bar for each group of sponsors and revenue, or for the commonest of them."""
    entries, groups = session.fates.entries, session.scenario.group_names()
    totals: Counter[tuple[int, float]] = Counter()
    for (group, revenue, _, _), drugs in entries.items():
        totals[group, revenue] += drugs
    rows = sorted(row for row, _ in totals.most_common(MOST_BARS))

    def shares_of(design: int, size: int) -> list[float]:
        return [100 * entries[(*row, design, size)] / totals[row] for row in rows]

    series = []
    for design, (name, colour) in enumerate(palette.design_colours(session.game.names).items()):
        shades = palette.size_colours(colour, session.scenario.designs[name].sizes)
        series += [
            bars(f"{name} {n:,}", shade, shares_of(design, n)) for n, shade in shades.items()
        ]
    series.append(bars(NO_TRIAL_NAME, palette.FAINT, shares_of(NO_TRIAL, 0)))
    names = [f"{r:,g}\n{groups[g]}" if len(groups) > 1 else f"{r:,g}" for g, r in rows]
    across = axis("revenue from an approval", 38 if len(groups) > 1 else 26, data=names)
    up = axis("% of drugs", 46, min=0, max=100)
    used = [each for each in series if any(each["data"])]
    return chart(used, across | {"type": "category"}, up, bottom=across["nameGap"] + 16)

"""The page's charts, in order, each with its words. They do not grow with the rounds played."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from regsim import palette
from regsim.game.response import NO_TRIAL
from regsim.market.rounds import Round
from regsim.scenario.scenario import NO_TRIAL_NAME
from regsim.trials.arrays import Floats
from regsim.trials.thresholds import ThresholdLike
from regsim.views.glossary import GLOSSARY
from regsim.views.wording import deterrence_label, exact_or_solved, is_ban, percent
from regsim.web.echarts import GLYPHS, Option, across, band, bars, chart, dots, line, points, up
from regsim.web.session import Session

ByFate = dict[tuple[bool, bool], list[Any]]
Draw = Callable[[Session], Option]

MOST_SPONSORS, MOST_PATHS, MOST_LOOKS, MOST_MOMENTS, MOST_BARS = 400, 100, 50, 120, 8
# By (approved, works). The last is drawn on top.
FATES = {
    (False, False): ("rightly refused", palette.FAINT),
    (False, True): ("missed", palette.PURPLE),
    (True, True): ("true approval", palette.GREEN),
    (True, False): ("false approval", palette.VERMILION),
}


class Chart(NamedTuple):
    heading: str
    help: str
    when: Callable[[Session], object]
    draw: Draw


CHARTS: dict[str, Chart] = {}


def panel(
    heading: str, help: str, when: Callable[[Session], object] = lambda session: True
) -> Callable[[Draw], Draw]:
    """Put a chart on the page, under its function's name, `when` the scenario calls for it."""

    def register(draw: Draw) -> Draw:
        CHARTS[draw.__name__] = Chart(heading, help, when, draw)
        return draw

    return register


def drawn(session: Session) -> dict[str, Option]:
    return {name: each.draw(session) for name, each in CHARTS.items() if each.when(session)}


@panel(
    "Who chooses which design",
    "Each mark is a sponsor. Its shape is its kind, and its colour the design that it chose in "
    "the last round. A hollow mark went to another regulator.",
)
def sponsors(session: Session) -> Option:
    everyone, you = session.market.sponsors, session.scenario.regulators[0].name
    agents = everyone[:: max(math.ceil(len(everyone) / MOST_SPONSORS), 1)]
    agents.sort(key=lambda agent: agent.group.index)  # entrants join their own kind
    columns, places = max(math.ceil(math.sqrt(len(agents))), 1), defaultdict(list)
    for index, agent in enumerate(agents):
        design, elsewhere = NO_TRIAL_NAME if agent.drug else "", ""
        if offer := agent.offer:
            design, elsewhere = offer.design, "" if offer.regulator == you else offer.regulator
        places[agent.kind.kind, design, elsewhere].append([index % columns, index // columns])
    kinds = dict.fromkeys(group.kind for group in session.scenario.sponsors)
    symbols, series = dict(zip(kinds, cycle(GLYPHS))), []
    for (kind, design, elsewhere), data in sorted(places.items(), reverse=True):
        name = f"{kind}: {design or 'yet to choose'}"
        colour = session.colours.get(design, palette.FAINT)
        marks = dots(name, colour, data, min(170 / columns, 26), symbols[kind])
        if elsewhere:
            marks["name"] += f" at {elsewhere}"
            marks["itemStyle"] |= {"color": "white", "borderColor": colour, "borderWidth": 2}
        series.append(marks)
    x = across("", show=False, min=-0.6, max=columns - 0.4)
    y = up("", show=False, min=-0.6, max=(len(agents) - 1) // columns + 0.6, inverse=True)
    return chart(series, x, y, left=8, right=8, bottom=4)


@panel(
    "The last round's trials",
    "Each dot is where a trial ended, and each thin line its evidence as patients came in. A "
    "trial wins if it reaches its design's threshold at a look. Red dots are your mistakes: "
    "useless drugs that you approved.",
)
def trials(session: Session) -> Option:
    game, last = session.game, session.last
    thresholds = last.announcements[0] if last else session.announced
    finals = [each.ratios_needed(t)[-1] for each, t in zip(game.actions, thresholds, strict=True)]
    highest = max((ratio for ratio in finals if ratio < 1e30), default=1)
    top = 10.0 ** max(math.ceil(math.log10(highest) + 1), 3)
    ends, paths = _replayed(last, top) if last else ({}, {})
    series = []
    for fate, (name, colour) in FATES.items():
        series.append(line("", colour, paths.get(fate, []), width=0.9))
        series.append(dots(name, colour, ends.get(fate, []), 7))
    for design, threshold in enumerate(thresholds):
        if not is_ban(threshold):
            series.append(_threshold(session, design, threshold))
    largest = max(trial.design.size for trial in game.trials)
    y = up("likelihood ratio", nameGap=48, type="log", min=1 / top, max=top)
    return chart(series, across("patients", "min", min=0, max=1.06 * largest), y)


def _threshold(session: Session, design: int, threshold: ThresholdLike) -> Option:
    """Marks at the looks, unjoined, because a path that passes between two crosses nothing."""
    actions = session.game.actions[design]
    name, colour = f"threshold for {actions.name}", session.colours[actions.name]
    if isinstance(threshold, float) and len(actions.looks) > MOST_LOOKS:
        return line(name, colour, points(actions.looks[[0, -1]], threshold), width=3)
    shown = np.unique(np.linspace(0, len(actions.looks) - 1, 3 * MOST_LOOKS).astype(int))
    marks = points(actions.looks[shown], actions.ratios_needed(threshold)[shown])
    # Later designs get narrower marks, so that equal thresholds all show.
    width = max(min(120 / len(shown), 30) * 0.65 ** (design % 3), 3)
    return dots(name, colour, marks, [width, 4], "rect") | {"z": 4}


def _replayed(round: Round, top: float) -> tuple[ByFate, ByFate]:
    """Where the first regulator's trials ended, kept within the chart, and the paths of some."""
    batches = [batch for batch in round.batches if batch.regulator == 0]
    ends: ByFate = defaultdict(list)
    paths: ByFate = defaultdict(list)
    total = sum(len(batch.n) for batch in batches)
    for batch in batches:
        looks, share = batch.trial.looks, len(batch.n) / total
        first = slice(math.ceil(MOST_SPONSORS * share))
        approved = batch.won & round.approved[batch.sponsors]  # it may take several wins
        works = round.intake.effective[batch.sponsors]
        fates = list(zip(approved[first].tolist(), works[first].tolist(), strict=True))
        heights = np.exp((batch.carried + batch.log_lr).clip(-math.log(top), math.log(top)))
        for fate, end in zip(fates, points(batch.n[first], heights[first]), strict=True):
            ends[fate].append(end)
        if len(looks) == 1:
            continue
        for row, path in enumerate(batch.paths(math.ceil(MOST_PATHS * share))):
            stop = batch.stops.look[row]
            shown = np.append(np.arange(0, stop, math.ceil(len(looks) / MOST_LOOKS)), stop)
            ratios = np.exp((batch.carried[row] + np.append(0, path[shown])).clip(-80, 80))
            paths[fates[row]] += [*points(np.append(0, looks[shown]), ratios), None]
    return ends, paths


@panel(
    "What each threshold would earn",
    "Your utility per drug at each threshold for this design, while the others stay as they "
    "are and sponsors choose what is best for them. Beyond the point of deterrence, selfish "
    "sponsors leave the design.",
)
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
        level = points(curve.ratio[[0, -1]], now)
        series.append(line(f"{yours}, which is no single ratio", palette.GREEN, level, dashed=True))
    if curve.deterrence:
        heights = [min(curve.utility.min(), now), max(curve.utility.max(), now)]
        name = deterrence_label(curve.deterrence)
        series.append(line(name, palette.GREY, points(curve.deterrence, heights), dashed=True))
    low, high = 10.0 ** np.floor(np.log10(curve.ratio[[0, -1]]) + np.array([0, 1]))
    design = curve.design if len(curve.design) <= 24 else f"{curve.design[:23]}…"
    x = across(f"threshold for {design}", "min", type="log", min=low, max=high)
    # The losses from a very low threshold must not flatten the part that matters.
    floor = min(now, curve.utility.max() - 3 * session.game.effects.share_working)
    if curve.utility.min() < floor < now:
        return chart(series, x, up("utility per drug", "max", min=floor))
    return chart(series, x, up("utility per drug", scale=True))


def _history(session: Session, *names: str) -> list[Floats]:
    """The rounds, evenly thinned and ending at the last, and then these numbers at each."""
    shown = session.history[:: -max(len(session.history) // MOST_MOMENTS, 1)][::-1]
    return [np.array([getattr(moment, name) for moment in shown]) for name in ("round", *names)]


def _rounds(session: Session) -> Option:
    return across("round", "min", min=0, max=max(session.market.steps, 10), minInterval=1)


def _played(name: str, colour: str, x: Floats, y: Floats, se: Floats, **style: Any) -> list[Option]:
    return [band(colour, x, y, se), line(name, colour, points(x, y), **style)]


@panel(
    "What you have earned",
    f"{GLOSSARY['utility']} This is the mean since your last change, beside what the naive "
    "policy earns.",
)
def utility(session: Session) -> Option:
    rounds, played, errors, solved = _history(session, "utility", "utility_se", "solved")
    series = _played("as played", palette.BLACK, rounds, played, errors)
    x, grey = _rounds(session), palette.POLICIES["naive"]
    if session.set_aside:  # the solution is of another game, so it has no place here
        rounds, naive, errors = _history(session, "naive", "naive_se")
        heights = [*naive[-1:], *played[len(played) // 10 :: max(len(played) // 9, 1)]]
        series += _played("naive policy, as played", grey, rounds, naive, errors, dashed=True)
    else:
        solved = np.append(solved, session.expected.true_utility)
        heights = [session.naive.true_utility, *solved]
        steps = points([0, *rounds, x["max"]], [solved[0], *solved])
        word = exact_or_solved(session.expected.utility_se)
        series += [
            line(word, palette.GREEN, steps, dashed=True) | {"step": "start"},
            line("naive policy", grey, points([0, x["max"]], heights[0]), dashed=True),
        ]
    # The first rounds after a change are too noisy to set the scale.
    heights = [each for each in (*heights, *played[-1:]) if not math.isnan(each)] or [0]
    margin = max(np.ptp(heights) / 2, session.game.effects.share_working / 4)
    y = up("utility per drug", "", min=min(heights) - margin, max=max(heights) + margin)
    return chart(series, x, y)


@panel(
    "Which effects are approved",
    "The true effects of the drugs since your last change, and what became of them. A drug "
    "works if its effect is better than worthwhile.",
    when=lambda session: session.scenario.drugs,
)
def effects(session: Session) -> Option:
    fates, worthwhile = session.fates, session.game.effects.worthwhile
    layers = fates.by_effect.cumsum(axis=0) * 100 / max(fates.drugs, 1)
    colours = {"approved": palette.GREEN, "refused": palette.GREY, NO_TRIAL_NAME: "#D9D9D9"}
    series = [
        line(name, colour, points(fates.edges, np.append(tops, tops[-1])), width=0)
        | {"step": "end", "areaStyle": {"opacity": 1}, "z": 2 - index}
        for index, ((name, colour), tops) in enumerate(zip(colours.items(), layers, strict=True))
    ]
    upright = points(worthwhile, [0, max(layers.max(), 1)])
    series.append(line(f"worthwhile: {worthwhile:g}", palette.BLACK, upright, True) | {"z": 4})
    name = f"true effect ({session.scenario.endpoint.better} is better)"
    x = across(name, "", min=fates.edges[0], max=fates.edges[-1])
    return chart(series, x, up("% of drugs", min=0))


@panel(
    "Who enters, at which size",
    "The design and size that drugs got since your last change, by what an approval would earn "
    "the sponsor. A drug gets no trial if none is worth its cost.",
    when=lambda session: session.is_open,
)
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
    for design, (name, colour) in enumerate(session.colours.items()):
        for n, shade in palette.size_colours(colour, session.scenario.designs[name].sizes).items():
            series.append(bars(f"{name} {n:,}", shade, shares_of(design, n)))
    series.append(bars(NO_TRIAL_NAME, palette.FAINT, shares_of(NO_TRIAL, 0)))
    names = [f"{r:,g}\n{groups[g]}" if len(groups) > 1 else f"{r:,g}" for g, r in rows]
    x = across("revenue from an approval", type="category", data=names)
    if len(groups) > 1:
        x["nameGap"] += 12  # for the labels' second line
    used = [each for each in series if any(each["data"])]
    return chart(used, x, up("% of drugs", min=0, max=100), bottom=x["nameGap"] + 16)


@panel(
    "Which firms survive",
    "The firms of each kind that are in the market. Where there is turnover, each that closes "
    "is replaced by one that imitates a survivor, most likely a rich one.",
    when=lambda session: session.scenario.firms_can_close,
)
def firms(session: Session) -> Option:
    y = up("firms", "min", min=0, max=session.scenario.sponsor_count, minInterval=1)
    return chart(_by_group(session, *_history(session, "firms")), _rounds(session), y)


@panel(
    "The firms' fortunes",
    f"Capital: {GLOSSARY['capital']}",
    when=lambda session: session.scenario.firms_can_close,
)
def capital(session: Session) -> Option:
    """A group that has no firm left, or unlimited capital, has no line."""
    rounds, total, number = _history(session, "capital", "firms")
    series = _by_group(session, rounds, total / np.where(number > 0, number, np.nan))
    return chart(series, _rounds(session), up("mean capital", min=0))


def _by_group(session: Session, rounds: Floats, values: Floats) -> list[Option]:
    colours = palette.group_colours(session.scenario.group_names())
    columns = values.reshape(-1, len(colours)).T
    return [
        line(name, colour, points(rounds, column))
        for (name, colour), column in zip(colours.items(), columns, strict=True)
    ]


@panel("Designs over time", "The share of sponsors who bring you each design, by round.")
def shares(session: Session) -> Option:
    colours = session.colours | {NO_TRIAL_NAME: palette.FAINT}
    rounds, by_round = _history(session, "shares")
    by_design = 100 * by_round.reshape(-1, len(colours)).T
    series = [
        line(name, colour, points(rounds, by_design[design]), dashed=design % 2 == 1)
        for design, (name, colour) in enumerate(colours.items())
        if name != NO_TRIAL_NAME or by_design[design].any()
    ]
    return chart(series, _rounds(session), up("% of sponsors", min=0, max=100))


@panel("False approvals", "The share of useless drugs that you approved, since your last change.")
def false_approvals(session: Session) -> Option:
    rounds, rate, errors = _history(session, "false_approval_rate", "false_approval_rate_se")
    series = _played("as played", palette.VERMILION, rounds, 100 * rate, 100 * errors)
    x, limit = _rounds(session), session.scenario.stakes.max_alpha or 0
    if limit:
        name = f"limit for each design: {percent(limit)}"
        series.append(line(name, palette.BLACK, points([0, x["max"]], 100 * limit), dashed=True))
    most = min(5 * math.ceil(np.nanmax(100 * rate, initial=max(100 * limit, 2)) * 0.3), 100)
    return chart(series, x, up("% of useless drugs", min=0, max=most, interval=most / 5))

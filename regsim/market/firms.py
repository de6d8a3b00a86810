"""Firms that close and enter, and the count of them after each round."""

import numpy as np

from regsim.market.cast import grown
from regsim.market.draws import Draws
from regsim.market.roster import Roster
from regsim.market.rounds import Census
from regsim.market.seats import Seats
from regsim.market.sponsors import SponsorAgent, capital_of
from regsim.trials.arrays import Floats, Ints
from regsim.trials.randomness import Purpose


def close_and_replace(
    roster: Roster, turnover: float | None, draws: Draws, round: int
) -> list[SponsorAgent]:
    """Close the firms that fail or retire. Returns them, and those that take their seats."""
    if turnover is None:
        failed = [firm for firm in roster.funded.sponsors if firm.capital < 0]
        for firm in failed:
            firm.has_failed = True
            firm.remove()
        return failed

    rows, firms = roster.everyone
    seats, capital = roster.seats.keys[rows], capital_of(firms)
    closes = (capital < 0) | (draws.chances(Purpose.CLOSURE, round, seats) < turnover)
    closing, surviving = np.flatnonzero(closes), np.flatnonzero(~closes)
    models = closing  # with no survivor to follow, each entrant is like the firm that it replaces
    if len(surviving):
        chances = draws.chances(Purpose.ENTRY, round, seats[closing])
        models = surviving[_in_proportion(capital[surviving], chances)]
    moved = []
    for old, model in zip(closing.tolist(), models.tolist(), strict=True):
        entrant = firms[model].entrant()
        entrant.seat = firms[old].seat
        firms[old].remove()
        moved += [firms[old], entrant]
    return moved


def _in_proportion(capital: Floats, chances: Floats) -> Ints:
    """For each uniform draw, a firm. Where the most capital is 0 or unlimited, its holders tie."""
    most = capital.max()
    ends = np.cumsum(capital / most if 0 < most < np.inf else capital == most)
    return ends.searchsorted(chances * ends[-1])


def census(roster: Roster, before: Seats) -> Census:
    """The firms that there are now, against those that there were."""
    now, funded = roster.seats, roster.funded
    groups = len(now.kinds)
    stayed, earlier = now.firms, grown(before.firms, (groups,))
    if now is not before:
        # A firm that changed its kind has left one group and entered another.
        old, new = ((s.sponsor_ids * groups + s.groups)[s.taken] for s in (before, now))
        stayed = np.bincount(np.intersect1d(old, new, True) % groups, minlength=groups)
    capital = np.where(now.firms, np.inf, 0.0)
    if funded.sponsors:
        own = now.groups[funded.rows]
        limited = np.bincount(own, minlength=groups) == now.firms
        totals = np.bincount(own, capital_of(funded.sponsors), groups)
        capital[limited] = totals[limited]
    return Census(now.firms, now.firms - stayed, earlier - stayed, capital)

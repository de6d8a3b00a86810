"""From a round's trials to what readers get to see."""

from functools import cache

import numpy as np

from regsim.market.rounds import Batch, Round
from regsim.scenario.readers import Literature
from regsim.trials.arrays import Bools, Floats

EVIDENCE_STEP = 0.05  # in the asinh of a log ratio


def literature(round: Round) -> Literature:
    """The drugs that had a trial. A sponsor who hides publishes only its last attempt.

    A drug's trials share its effect, so readers get their pooled data.
    """
    trial, drugs = round.game.trials[0], round.tested
    assert trial.belief is not None
    missing = np.where(round.seats.hides, round.attempts - 1, 0)
    n, totals = np.zeros(len(missing), np.int64), _no_totals(round)
    for batch in round.batches:
        shown: Bools | slice = slice(None)
        if round.seats.anyone_hides:
            shown = missing[batch.sponsors] < batch.attempt
        rows = batch.sponsors[shown]
        n[rows] += batch.n[shown]
        for total, more in zip(totals, batch.totals(), strict=True):
            total[rows] += more[shown]
    totals = totals.take(drugs, axis=1)
    log_lr = trial.statistic.pooled_log_lr(totals)
    return Literature(
        design=round.options.design[round.choices[drugs]],
        n=n[drugs],
        log_lr=log_lr,
        missing=missing[drugs],
        p_value=cache(lambda: _latest_p_values(round)),  # only if a reader asks
        prior=trial.belief.prior,
        log_factor=log_lr if trial.belief.follows_ratio else trial.belief.log_factor(totals),
        harmful=trial.belief.harmful(totals),
    )


def _no_totals(round: Round) -> Floats:
    """Zeros, by [total][seat]."""
    trial = round.game.trials[0]
    kinds = len(trial.statistic.totals(np.zeros(0), trial.looks[:0]))
    return np.zeros((kinds, len(round.choices)))


def _latest_p_values(round: Round) -> Floats:
    """Of each drug's latest trial."""
    latest = np.empty(len(round.choices))
    for batch in round.batches:
        latest[batch.sponsors] = _p_values(batch)
    return latest[round.tested]


def _p_values(batch: Batch) -> Floats:
    """Each trial's p-value under the rule by which it really stopped."""
    trial, look, statistic = batch.trial, batch.stops.look, batch.stops.statistic
    head_starts, p_values = batch.stopping_head_starts, np.empty(len(look))
    if head_starts.any():
        # Each head start makes a rule of its own, so they are rounded to a few. Rounding up lets
        # more trials stop early with approval, which can only raise a p-value.
        steps = np.ceil(np.arcsinh(batch.carried) / EVIDENCE_STEP)
        head_starts = trial.statistic.head_start(np.sinh(steps * EVIDENCE_STEP))
    sides = trial.endpoint.sides(batch.plan.goal)
    for head_start in set(head_starts.tolist()):
        rows, ordering = head_starts == head_start, batch.actions.ordering(batch.plan, head_start)
        p_values[rows] = ordering.p_values(
            look[rows], statistic[rows], 2 if trial.either and sides == 2 else 1
        )
    # A two-sided test of benefit spends half its level on a tail that convinces nobody.
    return p_values if trial.either else np.minimum(sides * p_values, 1)

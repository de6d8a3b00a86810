"""From a round's trials to what readers get to see."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from regsim.market.batches import Batch
from regsim.market.rounds import Round
from regsim.scenario.readers import Literature
from regsim.trials.arrays import Floats, Ints
from regsim.trials.stagewise import StagewiseOrdering

EVIDENCE_STEP = 0.05  # in the asinh of a log ratio
_KNOWN: WeakKeyDictionary[StagewiseOrdering, tuple[Floats, Floats]] = WeakKeyDictionary()
"""By stopping rule, the results that have come up, in order, and their p-values."""


def literature(round: Round) -> Literature:
    """The drugs that had a trial. A sponsor who hides publishes only its last attempt.

    A drug's trials share its effect, so readers get their pooled data.
    """
    trial, drugs = round.game.trials[0], round.tested
    assert trial.belief is not None
    n, missing = np.zeros(len(round.choices), np.int64), np.zeros(len(round.choices), np.int64)
    found = [b.trial.statistic.totals(b.stops.statistic, b.n, b.stops.sd) for b in round.batches]
    example = found[0] if found else trial.statistic.totals(np.zeros(0), n[:0])
    totals = np.zeros((len(example), len(n)))
    for batch, more in zip(round.batches, found, strict=True):
        rows = batch.sponsors
        if batch.attempt > 1 and batch.repeat == 1:
            hiding = rows[round.seats.hides[rows]]
            missing[hiding] += 1
            n[hiding] = totals[:, hiding] = 0
        n[rows] += batch.n
        for index in range(len(totals)):
            totals[index][rows] += more[index]
    totals = totals.take(drugs, axis=1)
    log_lr = trial.statistic.pooled_log_lr(totals)
    return Literature(
        design=round.options.design[round.choices[drugs]],
        n=n[drugs],
        log_lr=log_lr,
        missing=missing[drugs],
        p_value=partial(_latest_p_values, round),
        prior=trial.belief.prior,
        log_factor=log_lr if trial.belief.follows_ratio else trial.belief.log_factor(totals),
        harmful=trial.belief.harmful(totals),
    )


def _latest_p_values(round: Round) -> Floats:
    """Of each drug's latest trial."""
    latest = np.empty(len(round.choices))
    for batch in round.batches:
        if batch.p_values is None:
            batch.p_values = _p_values(batch)
        latest[batch.sponsors] = batch.p_values
    return latest[round.tested]


def _p_values(batch: Batch) -> Floats:
    """Each trial's p-value under the rule by which it really stopped."""
    trial, look, statistic = batch.trial, batch.stops.look, batch.stops.statistic
    head_starts, p_values = np.zeros(len(look)), np.empty(len(look))
    if trial.design.follows_ratio and batch.head_starts.any():
        # Each head start makes a rule of its own, so they are rounded to a few. Rounding up lets
        # more trials stop early with approval, which can only raise a p-value.
        steps = np.ceil(np.arcsinh(batch.carried) / EVIDENCE_STEP)
        head_starts = trial.statistic.head_start(np.sinh(steps * EVIDENCE_STEP))
    sides = trial.endpoint.sides(batch.plan.goal)
    tails = 2 if trial.either and sides == 2 else 1
    for head_start in np.unique(head_starts).tolist():
        rows, ordering = head_starts == head_start, batch.actions.ordering(batch.plan, head_start)
        p_values[rows] = _remembered(ordering, look[rows], statistic[rows], tails)
    # A two-sided test of benefit spends half its level on a tail that convinces nobody.
    return p_values if trial.either else np.minimum(sides * p_values, 1)


def _remembered(ordering: StagewiseOrdering, look: Ints, statistic: Floats, tails: int) -> Floats:
    """The same counts come up round after round, so their p-values are kept."""
    if not ordering.trial.statistic.discrete:
        return ordering.p_values(look, statistic, tails)
    results = look + statistic * len(ordering.trial.looks)  # one number for each
    known, p_values = _KNOWN.get(ordering) or (np.array([np.inf]), np.array([np.nan]))
    if (new := known[known.searchsorted(results)] != results).any():
        p_values = np.append(p_values, ordering.p_values(look[new], statistic[new], tails))
        known, first = np.unique(np.append(known, results[new]), return_index=True)
        p_values = p_values[first]
        _KNOWN[ordering] = known, p_values
    return p_values[known.searchsorted(results)]

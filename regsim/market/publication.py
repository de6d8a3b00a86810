"""From a round's trials to what readers get to see."""

from functools import cache

import numpy as np

from regsim.market.rounds import Batch, Round
from regsim.scenario.readers import Literature
from regsim.trials.arrays import Bools, Floats, Ints

EVIDENCE_STEP = 0.05  # in the asinh of a log ratio


def literature(round: Round, designs: Ints, hides: Bools) -> Literature:
    """The drugs that had a trial. A sponsor who `hides` publishes only its last one."""
    n, log_lr = round.patients, round.log_lr
    if retries := [batch for batch in round.batches if batch.attempt > 1]:
        n, log_lr = n.copy(), log_lr.copy()
    for batch in retries:
        hidden = hides[batch.sponsors]
        n[batch.sponsors[hidden]] = batch.n[hidden]
        log_lr[batch.sponsors[hidden]] = batch.log_lr[hidden]
    drugs = np.flatnonzero(round.attempts)

    @cache
    def p_value() -> Floats:
        latest = np.empty(len(hides))
        for batch in round.batches:
            latest[batch.sponsors] = _p_values(batch)
        return latest[drugs]

    missing = (round.attempts - 1) * hides
    return Literature(designs[drugs], n[drugs], log_lr[drugs], missing[drugs], p_value)


def _p_values(batch: Batch) -> Floats:
    """Each trial's p-value under the rule by which it really stopped."""
    trial, (look, statistic, *_) = batch.game.trials[batch.plan.design], batch.stops
    head_starts, p_values = batch.stopping_head_starts, np.empty(len(look))
    if head_starts.any():
        # Each head start makes a rule of its own, so they are rounded to a few. Rounding up lets
        # more trials stop early with approval, which can only raise a p-value.
        steps = np.ceil(np.arcsinh(batch.carried) / EVIDENCE_STEP)
        head_starts = trial.statistic.head_start(np.sinh(steps * EVIDENCE_STEP))
    sides = trial.endpoint.sides(batch.plan.goal)
    for head_start in set(head_starts.tolist()):
        rows, ordering = head_starts == head_start, batch.game.ordering(batch.plan, head_start)
        p_values[rows] = ordering.p_values(look[rows], statistic[rows], sides)
    return p_values

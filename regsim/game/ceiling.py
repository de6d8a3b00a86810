"""The utility that no policy can pass."""

import math

import numpy as np

from regsim.game.game import Game
from regsim.scenario.effects import Effects
from regsim.trials.designs import Fixed
from regsim.trials.evaluation import characteristics
from regsim.trials.thresholds import Posterior, ThresholdLike
from regsim.trials.trial import Trial


def ceiling(game: Game, patients: int) -> float | None:
    """The Bayes rule on so many patients, all free; or on the effect, where sponsors know it.

    Steering puts the hidden prognosis into the data, which this bound leaves out, so it is None.
    """
    scenario = game.scenario
    steerable = any(design.steerable for design in scenario.designs.values())
    if steerable and getattr(scenario.endpoint, "hidden", 0) > 0:
        return None
    endpoint, n = scenario.endpoint.idealised().informative_part(patients)
    effects = Effects(endpoint, scenario.stakes, scenario.drugs, None, max(n, 2))
    at_stake = effects.chance * effects.gain

    trial = Trial(endpoint, Fixed(n=n), hypotheses=effects.hypotheses)
    bayes_rule: ThresholdLike = effects.pw
    if trial.belief and trial.belief.counts_harm:
        bayes_rule = Posterior(posterior=1 / (1 + 1 / scenario.stakes.loss_ratio))
    region = trial.region(bayes_rule)
    approval = characteristics(trial, effects.values, trial.boundary(region), region).approval

    knowing = sum(each.count for each in scenario.sponsors if each.pilot == math.inf)
    share_known = knowing / scenario.sponsor_count
    if_known = np.maximum(at_stake, 0).sum()
    return float(share_known * if_known + (1 - share_known) * (at_stake @ approval))

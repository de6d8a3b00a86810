"""The free design on a normal statistic, against backward induction on a fine lattice."""

import numpy as np
import pytest
from scipy import signal, stats

import regsim as rs
from regsim.trials.evaluation import by_shortcut, characteristics
from regsim.trials.sponsor_type import Planners, SponsorType
from regsim.trials.trial import Trial

SPONSORS = {
    "selfish": SponsorType((0.0, 0.3), (0.75, 0.25), (1, 1), -0.0008),
    "selfish, patients free": SponsorType((0.0, 0.3), (0.75, 0.25), (1, 1), 0.0),
    "humanitarian": SponsorType((-0.08, 0.0, 0.3), (0.2, 0.4, 0.4), (-4, -2, 1), -0.0005),
    "knows its drug": SponsorType((0.15,), (1.0,), (1,), -0.003),
}


def lattice_payoff(sponsor, looks, cuts):
    """Worth times likelihood ratio is a martingale under the null, so each step is a smoothing."""
    step, effects = 0.002, np.array(sponsor.effects)[:, None]
    scores = np.arange(-90, 115, step)
    value = -np.inf
    for n, before, cut in reversed(list(zip(looks, [0, *looks], cuts, strict=False))):
        weights = np.array(sponsor.belief)[:, None] * np.exp(effects * scores - effects**2 * n / 2)
        wins = ((scores - cut) / step + 0.5).clip(0, 1)
        losing = sponsor.patient * n * weights.sum(axis=0)
        winning = losing + sponsor.gains @ weights
        value = wins * np.maximum(winning, value) + (1 - wins) * np.maximum(losing, value)
        # Tilting by the middle effect keeps the FFT's rounding small beside the values.
        tilt, spread = np.exp(-0.1 * scores), np.sqrt(n - before)
        moves = np.arange(-int(9 * spread / step), int(9 * spread / step) + 1) * step
        kernel = stats.norm.pdf(moves, 0, spread) * step * np.exp(-0.1 * moves)
        value = signal.fftconvolve(value * tilt, kernel, "same") / tilt
    return np.interp(0, scores, value)


@pytest.mark.parametrize("sponsor", SPONSORS.values(), ids=SPONSORS)
@pytest.mark.parametrize("threshold", [8.0, rs.ZValue(z=[np.inf, 2.6, 2.2, 1.9])], ids=str)
def test_the_rule_earns_what_backward_induction_promises(sponsor, threshold):
    looks = [15, 50, 70, 120]
    trial = Trial(rs.Normal(null=0, alternative=0.3, sd=1), rs.Free(max_n=120, looks=looks))
    region = trial.region(threshold)
    result = characteristics(
        trial, sponsor.effects, trial.boundary(region, sponsor=sponsor), region
    )
    payoff = sponsor.belief @ (
        sponsor.gains * result.approval + sponsor.patient * result.expected_n
    )
    assert payoff == pytest.approx(lattice_payoff(sponsor, looks, region.upper), abs=3e-7)


def test_many_sponsors_at_once_each_earn_what_backward_induction_promises():
    looks, effects = [15, 50, 70, 120], (0.3, -0.08, 0.0)
    generator = np.random.default_rng(1)
    sponsors = Planners(
        SponsorType(effects, tuple(generator.dirichlet([0.5] * 3)), (1, -loss, -loss), -cost)
        for loss, cost in generator.uniform([-1, 0], [3, 0.004], (110, 2))
    )
    trial = Trial(rs.Normal(null=0, alternative=0.3, sd=1), rs.Free(max_n=120, looks=looks))
    region = trial.region(8.0)
    approval, size, _ = by_shortcut(trial, effects, trial.boundaries(region, region, sponsors), 1)
    for row in range(0, 110, 12):
        sponsor = sponsors[row]
        payoff = sponsor.belief @ (sponsor.gains * approval[row] + sponsor.patient * size[row])
        assert payoff == pytest.approx(lattice_payoff(sponsor, looks, region.upper), abs=3e-7)


@pytest.mark.parametrize("belief", [0.5, 0.99, 1 - 1e-6])
def test_effects_far_apart_leave_no_gap_in_the_rule(belief):
    """The working drug is 14 standard errors from the null, so it goes on to win."""
    design = rs.Free(max_n=5000, looks=[4997, 4998, 4999, 5000])
    trial = Trial(rs.Normal(null=0, alternative=0.2, sd=1), design)
    region = trial.region(rs.Ratio(ratio=[np.inf, np.inf, np.inf, 100]))
    boundary = trial.boundary(region, sponsor=SponsorType(belief=(1 - belief, belief)))
    assert not np.isnan(boundary.cuts).any()
    assert characteristics(trial, [0.2], boundary, region).approval == pytest.approx(1, abs=1e-8)

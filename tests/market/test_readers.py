"""The four readers, and what hidden data do to them."""

import math

import numpy as np
import pytest
from market.playing import assert_mean, played, run
from scipy import stats
from trials.oracles import assert_share, assert_within_four_se

import regsim as rs
from regsim.market.publication import literature
from regsim.trials.stagewise import StagewiseOrdering
from regsim.views.caveats import caveats_under

NORMAL = {"kind": "normal", "null": 0, "alternative": 0.4, "sd": 1}
JZS = NORMAL | {"sd": "unknown", "alternative": {"prior": "cauchy", "scale": 0.707}}
PEEKING = {"target": {"max_n": 40, "futility": 0.2}}
STOPPING_RULES = {
    "fixed": {"designs": {"fixed": {"n": 40}}},
    "target": {"designs": {"target": {"max_n": 100}}},
    "inverse": {"designs": {"inverse": {"max_n": 80, "failures": 12}}},
    "free": {"designs": {"free": {"max_n": 60}}, "sponsors.0.patient_cost": 0.001},
    "beta prior": {"designs": PEEKING, "endpoint.alternative": {"prior": "beta", "a": 2, "b": 2}},
    "peeking at p": {
        "designs": PEEKING,
        "endpoint": NORMAL,
        "regulators": [{"policy": {"target": {"p": 0.05}}}],
    },
    "normal prior": {
        "designs": {"target": {"max_n": 40, "looks": 8}},
        "endpoint": NORMAL | {"alternative": {"prior": "normal", "mean": 0.2, "sd": 0.5}},
    },
    "t": {"designs": PEEKING, "endpoint": NORMAL | {"sd": "unknown"}},
    "JZS": {"designs": PEEKING, "endpoint": JZS},
    "a two-sided prior that includes harm": {
        "designs": {"target": {"max_n": 40, "looks": 4}},
        "endpoint": NORMAL | {"alternative": {"prior": "normal", "mean": 0.15, "sd": 0.5}},
        "sponsors.0.attempts": 2,
    },
    "a spread of effects": {
        "designs": {"fixed": {"n": [20, 60]}, "target": {"max_n": 60, "looks": 3}},
        "endpoint": {"kind": "normal", "null": 0, "sd": 1},
        "stakes": {"loss_ratio": 2},
        "drugs": {
            "effects": [
                {"value": 0, "weight": 1},
                {"prior": "normal", "mean": 0.1, "sd": 0.4, "weight": 1},
            ],
            "worthwhile": 0.1,
            "utility": "proportional",
        },
        "sponsors.0.attempts": 2,
    },
    "three attempts, all published": {"designs": PEEKING, "sponsors.0.attempts": 3},
    "admissible": {
        "designs": {"target": {"max_n": 20, "allocation": {"rule": "admissible"}}},
        "endpoint": NORMAL | {"arms": 2, "alternative": 1, "hidden": 0.5},
    },
}


def readings(result, reader):
    return result.readings[result.readings.reader == reader]


def assert_calibrated(read):
    assert read.belief.max() > 0.6
    for _, band in read.groupby((read.belief * 5).astype(int)):
        se = math.sqrt((band.belief * (1 - band.belief)).sum() + 1)
        assert_within_four_se(band.effective.sum(), band.belief.sum(), se)


@pytest.mark.parametrize("changes", STOPPING_RULES.values(), ids=STOPPING_RULES)
def test_the_bayesian_is_calibrated_under_every_stopping_rule(changes):
    sponsors = {"sponsors": [{"kind": "selfish", "count": 2000}], "rounds": 10}
    assert_calibrated(run("mixed", sponsors | changes).readings)


def test_the_bayesian_pools_a_drugs_trials_and_does_not_multiply_their_bayes_factors():
    result = run("bayes-factors", {"sponsors.0.attempts": 4, "sponsors.1.attempts": 4})
    assert_calibrated(result.readings)
    multiplied = 1 / (1 + np.exp(-result.trials.groupby("drug").log_lr.sum().to_numpy()))
    with pytest.raises(AssertionError):
        assert_calibrated(result.readings.assign(belief=multiplied))


def test_a_bayesian_starts_from_its_own_prior_and_is_convinced_at_odds_of_w():
    result = run("mixed", {"readers.0.prior_effective": 0.1, "rounds": 20})
    odds = np.exp(result.trials.log_lr) / 9
    assert np.allclose(result.readings.belief, odds / (1 + odds))
    assert result.readings.convinced.tolist() == (odds >= 2).tolist()


def test_the_bayesian_is_convinced_by_an_exact_tie():
    read = played("paper").readings
    assert read.convinced.equals(read.approved)


def test_a_hidden_pilot_misleads_the_bayesian_but_not_the_sceptic():
    bayesian, sceptic = (
        readings(played("pilots"), reader).query("design == 'fixed' and round > 50")
        for reader in ("bayesian", "sceptic")
    )
    assert_mean(bayesian.belief, 0.098)
    assert_share(sceptic.effective, sceptic.belief.mean())


def test_the_file_drawer_misleads_the_bayesian_but_not_the_sceptic():
    bayesian, sceptic = (
        readings(played("file-drawer"), reader).query("approved and round > 50")
        for reader in ("bayesian", "sceptic")
    )
    assert bayesian.belief.mean() == pytest.approx(0.693, abs=0.0005 + 4 * bayesian.belief.sem())
    assert_share(bayesian.effective, 0.466)
    assert_share(sceptic.effective, sceptic.belief.mean())


@pytest.mark.parametrize("name", ["pilots", "file-drawer"])
def test_the_sceptic_has_the_lower_brier_score(name):
    bayesian, sceptic = (
        ((read.belief - read.effective) ** 2).to_numpy()
        for read in (readings(played(name), reader) for reader in ("bayesian", "sceptic"))
    )
    assert (bayesian - sceptic).mean() > 4 * stats.sem(bayesian - sceptic)


def test_on_a_fixed_trial_the_frequentist_runs_the_binomial_test():
    result = played("pilots")
    fixed = result.trials.design == "fixed"
    significant = stats.binom.sf(np.round(result.trials.estimate[fixed] * 60) - 1, 60, 0.5) <= 0.05
    assert np.array_equal(readings(result, "frequentist").convinced.to_numpy()[fixed], significant)


@pytest.mark.parametrize(
    "endpoint", [NORMAL, NORMAL | {"sd": "unknown"}, JZS | {"better": "either"}]
)
def test_the_frequentist_keeps_its_level_under_optional_stopping(endpoint):
    changes = {
        "endpoint": endpoint,
        "designs": {"target": {"max_n": 40, "looks": 8, "futility": 0.2}},
        "sponsors": [{"kind": "selfish", "count": 2000}],
        "readers": [{"kind": "frequentist", "alpha": 0.2}],
        "rounds": 5,
    }
    read = run("mixed", changes).readings
    assert_share(read.convinced[~read.effective], 0.2)


@pytest.mark.parametrize(
    "changes",
    [{}, {"endpoint": NORMAL, "designs.target": {"max_n": 30, "looks": 5, "futility": 0.1}}],
)
def test_after_a_head_start_p_values_are_barely_above_those_of_the_true_rule(changes):
    market = rs.Market(rs.read_scenario("registry", changes | {"sponsors.0.designs": ["target"]}))
    market.step()
    game, rounds = market.game, market.rounds
    found = literature(rounds[0]).p_value()
    batch = rounds[0].batches[-1]
    rule, (look, statistic, *_) = batch.actions.boundary(batch.plan, 8.0), batch.stops
    assert batch.attempt == 3
    for at, sponsor in enumerate(batch.sponsors):
        moved = rule._replace(cuts=rule.cuts - batch.head_starts[at])
        exact = StagewiseOrdering(game.trials[1], moved).p_values(look[[at]], statistic[[at]])[0]
        assert exact - 1e-9 <= found[sponsor] <= 1.1 * exact + 0.005
    assert any("slightly too large" in caveat for caveat in caveats_under(game, [game.naive()]))


def test_the_bettor_goes_by_its_final_capital_and_never_its_peak():
    # This regulator refuses nearly everything, so that capital can rise past 8 and fall again.
    changes = {"regulators.0.policy": {"fixed": 8, "target": 1500}, "rounds": 20}
    changes |= {"sponsors.0.designs": ["target"]}
    result = run("registry", changes | {"designs.target.max_n": 30})
    capital = np.exp(result.trials.groupby("drug").log_lr.cumsum()).groupby(result.trials.drug)
    assert readings(result, "bettor").convinced.tolist() == (capital.last() >= 8).tolist()
    assert ((capital.max() >= 8) & (capital.last() < 8)).any()


def test_the_summary_of_readers_adds_up_their_readings():
    result = played("file-drawer")
    for row in result.readers.itertuples():
        read = readings(result, row.reader)
        works, convinced = read.effective, read.convinced
        assert (row.false_convictions, row.missed, row.utility, row.brier) == pytest.approx(
            (
                convinced[~works].mean(),
                1 - convinced[works].mean(),
                (convinced * (3 * works - 2)).mean(),
                ((read.belief - works) ** 2).mean(),
            )
        )
        bands = result.calibration[result.calibration.reader == row.reader]
        assert bands.belief @ bands.drugs == pytest.approx(read.belief.sum())
        assert bands.effective @ bands.drugs == pytest.approx(works.sum())


def test_by_default_readers_influence_nobody():
    assert run("file-drawer", {"readers": []}).trials.equals(played("file-drawer").trials)


def test_the_frequentist_keeps_its_level_on_a_registered_second_attempt():
    changes = {
        "endpoint": NORMAL,
        "designs": {"target": {"max_n": 25}},
        "sponsors": [{"kind": "selfish", "count": 3000, "attempts": 2}],
        "readers": [{"kind": "frequentist", "alpha": 0.2}],
        "rounds": 2,
    }
    result = run("registry", changes)
    read, retried = result.readings, result.trials.query("attempt == 2 and not effective").drug
    assert_share(read.convinced[read.drug.isin(retried)], 0.2)
    assert any("simulated trials" in caveat for caveat in result.manifest.caveats)

"""Randomness is keyed by who and when, and never by what anyone decides."""

import numpy as np
import pandas as pd
import pytest
from market.playing import run

import regsim as rs

SHORT = {"rounds": 12}


def rounds_of(name, policy=None, changes=None):
    market = rs.Market(rs.read_scenario(name, changes), policy)
    for _ in range(3):
        market.step()
    return market.rounds


def evidence_paths(round, batches=None):
    """By sponsor, the log ratio at each size that its trial reached."""
    return {
        sponsor: pd.Series(path, batch.trial.looks).dropna()
        for batch in batches or round.batches
        for sponsor, path in zip(batch.sponsors, batch.paths(len(batch.sponsors)), strict=True)
    }


@pytest.mark.parametrize("name", ["credibility", "peers", "learning", "registry", "bayes-factors"])
def test_the_same_seed_gives_the_same_tables(name):
    one, again, other = (run(name, SHORT | {"seed": seed}) for seed in (0, 0, 1))
    for table in one.tables:
        pd.testing.assert_frame_equal(getattr(one, table), getattr(again, table))
    assert not one.trials.effective.equals(other.trials.effective)


def test_more_rounds_extend_a_run():
    short, long = (run("credibility", {"rounds": rounds}).trials for rounds in (20, 260))
    pd.testing.assert_frame_equal(short, long[long["round"] <= 20])


def test_resizing_one_group_changes_nothing_for_another():
    def humanitarians(selfish):
        trials = run("mixed", SHORT | {"sponsors.0.count": selfish}).trials
        return trials[trials.sponsor_kind == "humanitarian"][["effective", "log_lr"]].to_numpy()

    assert np.array_equal(humanitarians(50), humanitarians(7))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("mixed", {}),
        ("todays-practice", {"designs.fixed.n": 156}),
        ("bayes-factors", {"designs.fixed.n": 40}),
    ],
)
def test_changing_the_policy_changes_no_drug_and_no_patient(name, changes):
    shared, designs = 0, rs.read_scenario(name).designs
    lenient, banned = (
        rounds_of(name, dict(zip(designs, (8.0, ratio), strict=True)), changes)
        for ratio in (8.0, np.inf)
    )
    for one, other in zip(lenient, banned, strict=True):
        assert np.array_equal(one.intake.effect, other.intake.effect)
        ours, theirs = evidence_paths(one), evidence_paths(other)
        for sponsor in np.flatnonzero(one.choices != other.choices):
            sizes = ours[sponsor].index.intersection(theirs[sponsor].index)
            assert np.allclose(ours[sponsor][sizes], theirs[sponsor][sizes])
            shared += len(sizes)
    assert shared > 50


@pytest.mark.parametrize(
    "name", ["mixed", "registry", "bayes-factors", "free-stopping", "discretion"]
)
def test_a_trial_replays_to_its_logged_end(name):
    logged = run(name, {"rounds": 3}).trials.set_index(["round", "sponsor", "attempt"])
    for round in rounds_of(name):
        for batch in round.batches:
            for sponsor, path in evidence_paths(round, [batch]).items():
                row = logged.loc[round.number, sponsor, batch.attempt]
                assert (path.index[-1], path.iloc[-1]) == pytest.approx((row.n, row.log_lr))

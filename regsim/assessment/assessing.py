"""`assess`: what each reader and regulator would make of real data."""

import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from regsim.assessment.convincing import Readers
from regsim.assessment.evidence import Evidence
from regsim.assessment.findings import Assessment, Direction, EvidencePath, Judgement, Series
from regsim.assessment.judging import Judge
from regsim.assessment.of_counts import OfEvents, OfSuccesses, OfTables, as_odds_ratios
from regsim.assessment.of_means import OfEstimates, OfMeans
from regsim.assessment.published import Estimates, Published
from regsim.assessment.reading import Reading
from regsim.assessment.samples import Samples, Summary
from regsim.assessment.setting import Setting
from regsim.assessment.shrinkage import shrunken_estimate
from regsim.errors import InputError
from regsim.trials.beliefs import Belief
from regsim.trials.endpoints import Binary, Endpoint, Normal, Rates, Survival

MOST_PATH_POINTS = 1000
DIRECTIONS: dict[int, Direction] = {1: "higher", -1: "lower"}

Data = Samples | Estimates


def assessed(source: Any, layout: dict[str, Any], setting: Setting, final: bool) -> Assessment:
    """`layout` says which columns of a table hold what."""
    reading = _read(source, layout, setting)
    data, is_series = reading.data, reading.is_series
    if is_series and setting.design is not None:
        raise InputError("design: a series has no one design; assess its trials one by one")

    endpoint = setting.endpoint(data)
    knows_side = setting.knows_side(endpoint)
    if not knows_side:
        endpoint = endpoint.but(better="either")
    either = endpoint.better == "either"
    evidence = _evidence(endpoint, data, setting, is_series)
    effects = setting.effects(evidence)
    hypotheses = setting.hypotheses(effects)
    evidence.weigh(hypotheses)

    judge = Judge(evidence, endpoint, hypotheses, knows_side, final)
    judgements: list[Judgement] = []
    for case in setting.cases():
        if is_series:
            steps = range(len(evidence.sizes))
            trials = (_evidence(endpoint, data.at([step]), setting, False) for step in steps)
            judgements.append(judge.of_series(case, trials))
        else:
            judgements += judge.of_trial(case)

    belief = Belief(evidence.statistic, hypotheses, either)
    readers = Readers(setting.stakes, evidence, belief, effects, either)
    for each in judgements:
        each.convinced = {
            reader.name: readers.view(reader, each.p_design) if knows_side else None
            for reader in setting.readers
        }

    shrunken = None
    if effects is not None:
        shrunken = shrunken_estimate(evidence, effects, logged=isinstance(endpoint, Survival))
    sides = max(each.sides for each in judgements)
    has_ratio, in_order = not evidence.no_ratio, "in_order" in layout
    arms, sample_sds = reading.arms(setting.yes_or_no)
    return Assessment(
        title=Path(source).name if isinstance(source, str | PathLike) else "Your data",
        names=reading.names,
        endpoint=endpoint,
        baseline=setting.baseline,
        stakes=setting.stakes,
        drugs=setting.drugs,
        _worthwhile=effects.worthwhile if effects else None,
        break_even=effects.pw if effects else setting.stakes.pw,
        readers=setting.readers,
        n=evidence.n,
        trials=len(evidence.sizes) if is_series else None,
        arms=arms,
        sample_sds=sample_sds,
        left_out=reading.left_out,
        estimate=evidence.estimate,
        shrunken=shrunken,
        null=evidence.null,
        better=endpoint.better if knows_side else None,
        direction=DIRECTIONS.get(evidence.sign),
        harm=judge.harm,
        log_lr=evidence.log_lr,
        no_ratio=evidence.no_ratio,
        prior=belief.prior,
        posterior=readers.posterior,
        sides=sides,
        p_nominal=evidence.p_nominal(sides),
        test=evidence.test,
        judgements=judgements,
        approved=_shared(judgements, "approved"),
        p_design=_shared(judgements, "p_design"),
        adjusted=_shared(judgements, "adjusted"),
        conditional_power=_shared(judgements, "conditional_power"),
        series=_series(evidence) if is_series and has_ratio else None,
        path=_path(evidence) if in_order and not is_series and has_ratio else None,
    )


def _read(source: Any, layout: dict[str, Any], setting: Setting) -> Reading:
    if not isinstance(source, Mapping):
        from regsim.assessment.rows import read_rows  # a summary does without pandas

        return read_rows(source, layout, setting)
    if layout:
        raise InputError(f"{next(iter(layout))}: a summary has no rows or columns")
    if source.keys() & {"estimate", "se", "interval"}:
        return Reading(Estimates([Published.parse(source, "data")]))
    summary = Summary.parse(source, "data")
    setting.expect(yes_or_no=summary.successes is not None)
    return Reading(summary.samples())


def _evidence(endpoint: Endpoint, data: Data, setting: Setting, is_series: bool) -> Evidence:
    if not isinstance(endpoint, Binary | Rates | Normal | Survival):
        raise InputError(f"endpoint: assess cannot read data for a {endpoint.kind} endpoint")
    if isinstance(endpoint, Normal) and endpoint.covariates:
        raise InputError("endpoint.covariates: assess compares the arms without covariates")
    if isinstance(data, Estimates):
        return _of_estimates(endpoint, data, setting)
    if isinstance(endpoint, Survival):
        raise InputError("data: a survival endpoint takes a hazard ratio, as --estimate")
    if endpoint.alternative is None and setting.drugs is None:
        raise InputError("endpoint.alternative: is required")
    if isinstance(endpoint, Normal):
        _check_arms(data, endpoint, endpoint.arms)
        return OfMeans(endpoint, data, setting.baseline)
    if isinstance(endpoint, Rates):
        _check_arms(data, endpoint, 2)
        return OfTables(endpoint, data) if is_series else OfEvents(endpoint, data)
    _check_arms(data, endpoint, 1)
    if is_series:
        data = Samples.of_counts(data.n.cumsum(axis=1), data.total.cumsum(axis=1))
    return OfSuccesses(endpoint, data)


def _check_arms(samples: Samples, endpoint: Endpoint, arms: int) -> None:
    if samples.arms != arms:
        have, takes = (("one arm", "two arms")[count - 1] for count in (samples.arms, arms))
        raise InputError(f"data: they have {have}, but this {endpoint.kind} endpoint has {takes}")


def _of_estimates(
    endpoint: Binary | Rates | Normal | Survival, estimates: Estimates, setting: Setting
) -> Evidence:
    if isinstance(endpoint, Binary):
        raise InputError("data: a binary endpoint takes successes, not an estimate")
    if isinstance(endpoint, Rates):
        return OfEstimates(as_odds_ratios(endpoint), "odds ratio", estimates, 0.0)
    if isinstance(endpoint, Normal):
        of = "mean" if endpoint.arms == 1 else "difference of means"
    else:
        of = "hazard ratio" if setting.declares_kind else "hazard or odds ratio"
    evidence = OfEstimates(endpoint, of, estimates, setting.baseline)
    if endpoint.alternative is None and setting.drugs is None:
        if not evidence.is_normal:
            raise InputError("endpoint.alternative: is required")
        evidence.without_ratio()
    return evidence


def _shared(judgements: list[Judgement], name: str) -> Any:
    """What one regulator finds under one design, if it is the same at each of its sizes."""
    first, *others = ((each.regulator, each.design, getattr(each, name)) for each in judgements)
    return first[-1] if all(other == first for other in others) else None


def _series(pooled: Evidence) -> Series:
    """One bet that is carried on from each trial to the next (Shafer).

    Pooling lets a prior learn from earlier trials. For a point alternative it is the product.
    """
    capital = pooled.log_lrs(np.arange(len(pooled.sizes)))
    from_stake = np.append(0, capital)
    peak = float(from_stake.max())
    sizes = np.diff(pooled.sizes, prepend=0)
    return Series(sizes, capital, peak, int(from_stake.argmax()), math.exp(-peak))


def _path(evidence: Evidence) -> EvidencePath:
    steps = np.unique(np.linspace(0, evidence.n - 1, MOST_PATH_POINTS).round().astype(np.int64))
    sizes, log_lrs = evidence.sizes[steps], np.zeros(len(steps))
    ready = sizes >= evidence.first_size  # the ratio is 1 until there is a statistic
    log_lrs[ready] = evidence.log_lrs(steps[ready])
    return EvidencePath(sizes, log_lrs)

"""`assess`: what each reader and regulator would make of real data."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from regsim.assessment.convincing import Readers
from regsim.assessment.evidence import Evidence
from regsim.assessment.findings import Assessment, Direction, EvidencePath, Judgement, Names
from regsim.assessment.judging import Judge
from regsim.assessment.of_counts import OfEvents, OfSuccesses, OfTables, as_odds_ratios
from regsim.assessment.of_means import OfEstimates, OfMeans
from regsim.assessment.published import Estimates, Published
from regsim.assessment.samples import Samples, Summary
from regsim.assessment.series import series_of
from regsim.assessment.setting import Setting
from regsim.assessment.shrinkage import shrunken_estimate
from regsim.errors import InputError
from regsim.scenario.effects import Effects
from regsim.scenario.files import ScenarioLike
from regsim.trials.beliefs import Belief
from regsim.trials.endpoints import Binary, Endpoint, Normal, Rates, Survival

MOST_PATH_POINTS = 1000
DIRECTIONS: dict[int, Direction] = {1: "higher", -1: "lower"}

Data = Samples | Estimates


def assess(
    data: Any,
    endpoint: Any = None,
    design: Any = None,
    threshold: Any = None,
    *,
    scenario: ScenarioLike | None = None,
    stakes: Mapping[str, Any] | None = None,
    better: str | None = None,
    final: bool = False,
    outcome: str | None = None,
    event: Any = None,
    arm: str | None = None,
    treated: Any = None,
    control: Any = None,
    paired: Sequence[str] | None = None,
    counts: Sequence[str] | None = None,
    estimates: Sequence[str] | None = None,
    sheet: str | None = None,
    missing: Any = None,
    in_order: bool = False,
) -> Assessment:
    """Assess a summary, a DataFrame, or a CSV, Excel, SAS, Stata, SPSS or Parquet file.

    A summary is {n, successes} or {n, mean, sd}, with pairs (treated first) for two arms; or a
    published {n, estimate, se} or {n, estimate, interval}. A table has a row for each patient, read
    by `outcome` and `arm` or by `paired`; or a row for each trial, read by `counts` or `estimates`.
    `missing` lists the codes that stand for no value. `better` says which side is good, and `final`
    that these data are the design's last analysis. `scenario` supplies whatever else is not given.
    """
    setting = Setting(endpoint, design, threshold, scenario, stakes, better)
    layout = {"outcome": outcome, "event": event, "arm": arm, "treated": treated}
    layout |= {"control": control, "paired": paired, "counts": counts, "estimates": estimates}
    layout |= {"sheet": sheet, "missing": missing, "in_order": in_order or None}
    read, left_out, names, is_series = _read(data, layout, setting)
    if is_series and design is not None:
        raise InputError("design: a series has no one design; assess its trials one by one")

    endpoint = setting.endpoint(read)
    knows_side = setting.knows_side(endpoint)
    if not knows_side:
        endpoint = endpoint.but(better="either")
    either = endpoint.better == "either"
    evidence = _evidence(endpoint, read, setting, is_series)
    effects = setting.effects(evidence)
    hypotheses = setting.hypotheses(effects)
    evidence.weigh(hypotheses)

    judge = Judge(endpoint, hypotheses, knows_side, final)
    judgements: list[Judgement] = []
    for case in setting.cases():
        if is_series:
            steps = range(len(evidence.sizes))
            trials = (_evidence(endpoint, read.at([step]), setting, False) for step in steps)
            judgements.append(judge.of_series(evidence, trials, case))
        else:
            judgements += judge.of_trial(evidence, case)

    belief = Belief(evidence.statistic, hypotheses, either)
    readers = Readers(setting, evidence, belief, _shows_an_effect(evidence, effects, either))
    for each in judgements:
        if knows_side:
            each.convinced = readers.convinced(each.p_design)
        else:
            each.convinced = dict.fromkeys(reader.name for reader in setting.readers)

    shrunken = None
    if effects is not None:
        shrunken = shrunken_estimate(evidence, effects, logged=isinstance(endpoint, Survival))
    sides, whole = max(each.sides for each in judgements), _whole(read, is_series)
    return Assessment(
        title=Path(data).name if isinstance(data, str | PathLike) else "Your data",
        names=names,
        endpoint=endpoint,
        baseline=setting.baseline,
        stakes=setting.stakes,
        drugs=setting.drugs,
        break_even=effects.pw if effects else setting.stakes.pw,
        readers=setting.readers,
        n=evidence.n,
        trials=len(evidence.sizes) if is_series else None,
        arms=_arms(whole, setting.yes_or_no),
        sample_sds=[] if setting.yes_or_no else _sample_sds(whole),
        left_out=left_out,
        estimate=evidence.estimate,
        shrunken=shrunken,
        null=evidence.null,
        better=endpoint.better if knows_side else None,
        direction=DIRECTIONS.get(evidence.sign),
        harm=judge.shows_harm(evidence),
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
        series=series_of(evidence) if is_series and not evidence.no_ratio else None,
        path=_path(evidence) if in_order and not is_series and not evidence.no_ratio else None,
    )


def _read(
    data: Any, layout: dict[str, Any], setting: Setting
) -> tuple[Data, dict[str, int], Names, bool]:
    """The data, the rows left out, the table's names, and whether it is a series."""
    layout = {key: value for key, value in layout.items() if value is not None}
    if isinstance(data, Mapping):
        if layout:
            raise InputError(f"{next(iter(layout))}: a summary has no rows or columns")
        if data.keys() & {"estimate", "se", "interval"}:
            return Estimates([Published.parse(data, "data")]), {}, Names(), False
        summary = Summary.parse(data, "data")
        setting.expect(yes_or_no=summary.successes is not None)
        return summary.samples(), {}, Names(), False
    from regsim.assessment import rows  # it loads pandas, which a summary does without

    table = rows.with_intervals_split(data)
    columns = rows.layout_of(table, layout)
    if columns.counts:
        setting.expect(yes_or_no=True)
    reading = rows.read_rows(table, columns, setting.yes_or_no, setting.declares_outcome)
    return *reading, bool(columns.of_trials)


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


def _shows_an_effect(evidence: Evidence, effects: Effects | None, either: bool) -> bool:
    """Whether the estimate is on the better side of the null, or is that of a drug that works."""
    direction = evidence.statistic.direction
    if either:
        return evidence.sign != 0
    if effects and direction * (evidence.estimate.value - effects.worthwhile) > 0:
        return True
    return direction * evidence.sign > 0


def _whole(data: Data, is_series: bool) -> Samples:
    """All the patients in one step. Published estimates have no arms."""
    if isinstance(data, Estimates):
        return Samples.of_counts(np.empty((0, 1)), np.empty((0, 1)))
    if is_series:
        return Samples(*(part.sum(axis=1, keepdims=True) for part in data))
    return data.at([-1])


def _arms(whole: Samples, yes_or_no: bool) -> list[dict[str, float]]:
    arms = zip(whole.n[:, 0].tolist(), whole.total[:, 0].tolist(), strict=True)
    if yes_or_no:
        return [{"n": n, "successes": round(total)} for n, total in arms]
    return [{"n": n, "mean": total / n} for n, total in arms]


def _sample_sds(whole: Samples) -> list[float]:
    if (whole.n < 2).any() or np.isnan(whole.squares).any():
        return []
    return np.sqrt(whole.squares / (whole.n - 1))[:, 0].tolist()


def _shared(judgements: list[Judgement], name: str) -> Any:
    """What one regulator finds under one design, if it is the same at each of its sizes."""
    first, *others = ((each.regulator, each.design, getattr(each, name)) for each in judgements)
    return first[-1] if all(other == first for other in others) else None


def _path(evidence: Evidence) -> EvidencePath:
    steps = np.unique(np.linspace(0, evidence.n - 1, MOST_PATH_POINTS).round().astype(np.int64))
    sizes, log_lrs = evidence.sizes[steps], np.zeros(len(steps))
    ready = sizes >= evidence.first_size  # the ratio is 1 until there is a statistic
    log_lrs[ready] = evidence.log_lrs(steps[ready])
    return EvidencePath(sizes, log_lrs)

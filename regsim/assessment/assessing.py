"""`assess`: what each reader and regulator would make of real data."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from regsim.assessment.evidence import Estimate, Evidence, OfEvents, evidence_of
from regsim.assessment.judging import Stop, approves, log_ratios_needed, stop_of
from regsim.assessment.samples import Samples, Summary
from regsim.assessment.series import Series, series_of
from regsim.assessment.setting import Case, Setting
from regsim.errors import InputError, naming
from regsim.scenario.files import ScenarioLike
from regsim.scenario.readers import Literature
from regsim.scenario.stakes import Stakes
from regsim.trials.alpha_rules import AlphaRule
from regsim.trials.arrays import Floats, Ints
from regsim.trials.beliefs import posterior
from regsim.trials.endpoints import Endpoint
from regsim.trials.thresholds import PValue, ThresholdLike
from regsim.trials.ties import reaches

MOST_PATH_POINTS = 1000


@dataclass(frozen=True)
class Judgement:
    """The data under one design and one regulator. What was not declared is None."""

    regulator: str | None
    design: str | None
    threshold: ThresholdLike | None
    approved: bool | None
    p_design: float | None
    p_design_se: float
    stops_at: int | None
    note: str | None
    convinced: dict[str, bool | None]
    """By reader. None for one who needs `p_design` where there is none."""
    boundary: "EvidencePath | None"
    """With rows in order and a threshold on p or alpha, the log ratio that it amounts to."""


@dataclass(frozen=True)
class EvidencePath:
    """The log ratio as patients accrued, at up to a thousand sizes."""

    n: Ints
    log_lr: Floats


@dataclass(frozen=True)
class Assessment:
    title: str
    endpoint: Endpoint
    baseline: float
    """With unknown sd, the mean that the endpoint's null of 0 stands for."""
    stakes: Stakes
    n: int
    arms: list[dict[str, float]]
    """Each arm's size, and its successes or its mean. The treated arm comes first."""
    left_out: dict[str, int]
    """Rows that were not used, by the reason why."""
    estimate: Estimate
    log_lr: float
    posterior: float
    sides: int
    p_nominal: float
    p_design: float | None
    """With one design and one regulator, as in `judgements`."""
    approved: bool | None
    """Likewise."""
    judgements: list[Judgement]
    series: Series | None
    path: EvidencePath | None
    caveats: list[str]


def assess(
    data: Any,
    endpoint: Any = None,
    design: Any = None,
    threshold: Any = None,
    *,
    scenario: ScenarioLike | None = None,
    stakes: Mapping[str, Any] | None = None,
    outcome: str | None = None,
    event: Any = None,
    arm: str | None = None,
    treated: Any = None,
    control: Any = None,
    paired: Sequence[str] | None = None,
    counts: Sequence[str] | None = None,
    sheet: str | None = None,
    missing: Any = None,
    in_order: bool = False,
) -> Assessment:
    """Assess a summary, a DataFrame, or a CSV, Excel, SAS, Stata, SPSS or Parquet file.

    A summary is {n, successes} or {n, mean, sd}, with pairs (treated first) for two arms. A table
    has a row for each patient, read by `outcome` and `arm` or by `paired`; or a row for each trial,
    read by `counts`. `missing` lists the codes that stand for no value. `scenario` supplies
    whatever else is not given.
    """
    setting = Setting(endpoint, design, threshold, scenario, stakes)
    layout = {"outcome": outcome, "event": event, "arm": arm, "treated": treated}
    layout |= {"control": control, "paired": paired, "counts": counts, "sheet": sheet}
    layout |= {"missing": missing}
    samples, left_out, is_series = _read(data, layout | {"in_order": in_order or None}, setting)
    endpoint, baseline = setting.endpoint(samples)
    cases, sides = setting.cases(endpoint), setting.sides(endpoint)
    evidence = series = path = None
    if is_series:
        if design is not None:
            raise InputError("design: a series has no one design; assess its trials one by one")
        series, estimate, p_nominal = series_of(endpoint, samples, sides)
        log_lr, n = float(series.log_capital[-1]), int(series.n.sum())
        whole = Samples(*(part.sum(axis=1, keepdims=True) for part in samples))
    else:
        evidence = evidence_of(endpoint, samples, baseline)
        estimate, p_nominal = evidence.estimate(), evidence.p_nominal(sides)
        log_lr, n, whole = evidence.log_lr, evidence.n, evidence.whole
        path = _path(evidence) if in_order else None
    judgements = [_judgement(case, setting, endpoint, evidence, log_lr, n) for case in cases]
    sole = judgements[0] if len(judgements) == 1 else None
    return Assessment(
        title=Path(data).name if isinstance(data, str | PathLike) else "Your data",
        endpoint=endpoint,
        baseline=baseline,
        stakes=setting.stakes,
        n=n,
        arms=[
            {"n": size}
            | ({"successes": round(total)} if setting.yes_or_no else {"mean": total / size})
            for size, total in zip(whole.n[:, 0].tolist(), whole.total[:, 0].tolist(), strict=True)
        ],
        left_out=left_out,
        estimate=estimate,
        log_lr=log_lr,
        posterior=float(posterior(setting.stakes.prior_effective, np.array(log_lr))),
        sides=sides,
        p_nominal=p_nominal,
        p_design=sole.p_design if sole else None,
        approved=sole.approved if sole else None,
        judgements=judgements,
        series=series,
        path=path,
        caveats=list(dict.fromkeys(_caveats(endpoint, cases, evidence, samples.arms, sides))),
    )


def _read(
    data: Any, layout: dict[str, Any], setting: Setting
) -> tuple[Samples, dict[str, int], bool]:
    layout = {key: value for key, value in layout.items() if value is not None}
    if isinstance(data, Mapping):
        if layout:
            raise InputError(f"{next(iter(layout))}: a summary has no rows or columns")
        summary = Summary.parse(data, "data")
        setting.expect(yes_or_no=summary.successes is not None)
        return summary.samples(), {}, False
    from regsim.assessment import rows  # it loads pandas, which a summary does without

    columns = rows.layout_of(data, layout)
    if columns.counts:
        setting.expect(yes_or_no=True)
    reading = rows.read_rows(data, columns, setting.yes_or_no, setting.declares_outcome)
    return *reading, bool(columns.counts)


def _path(evidence: Evidence) -> EvidencePath:
    # Each point of the exact path for rates sums over the events, so long trials get fewer.
    affordable = 20_000_000 // evidence.n if isinstance(evidence, OfEvents) else MOST_PATH_POINTS
    points = min(max(affordable, 10), MOST_PATH_POINTS)
    steps = np.unique(np.linspace(0, evidence.n - 1, points).round().astype(np.int64))
    return EvidencePath(evidence.sizes[steps], evidence.log_lrs(steps))


def _judgement(
    case: Case,
    setting: Setting,
    endpoint: Endpoint,
    evidence: Evidence | None,
    log_lr: float,
    n: int,
) -> Judgement:
    stop, approved, boundary = Stop(), None, None
    with naming(f"designs.{case.name}" if case.name else "threshold"):
        if evidence is None:
            if isinstance(case.threshold, float):
                approved = bool(reaches(log_lr, math.log(case.threshold), n))
            elif case.threshold is not None:
                stop = Stop(note="a series is judged by its ratio alone")
        else:
            if case.design is not None:
                stop = stop_of(evidence, endpoint, case.design, case.threshold, case.motive)
            if case.threshold is not None:
                approved = approves(evidence, case.threshold, case.design)
            if evidence.in_order and case.design and isinstance(case.threshold, PValue | AlphaRule):
                needed = log_ratios_needed(evidence, endpoint, case.design, case.threshold)
                boundary = EvidencePath(*needed)
    convinced = _convinced(setting, log_lr, n, stop.p_design)
    return Judgement(
        case.regulator,
        case.name,
        case.threshold,
        approved,
        **vars(stop),
        convinced=convinced,
        boundary=boundary,
    )


def _convinced(setting: Setting, log_lr: float, n: int, p: float | None) -> dict[str, bool | None]:
    asked_for_p = []

    def p_value() -> Floats:
        asked_for_p.append(True)
        return np.array([1.0 if p is None else p])

    zero, verdicts = np.zeros(1, np.int64), dict[str, bool | None]()
    literature = Literature(zero, np.array([n]), np.array([log_lr]), zero, p_value)
    for reader in setting.readers:
        asked_for_p.clear()
        convinced = reader.read(literature, setting.stakes, reader.memory(1, 1)).convinced[0]
        verdicts[reader.name] = None if asked_for_p and p is None else bool(convinced)
    return verdicts


def _caveats(
    endpoint: Endpoint, cases: list[Case], evidence: Evidence | None, arms: int, sides: int
) -> Iterator[str]:
    if sides == 2:
        yield (
            "The test is two-sided, so harm counts as evidence just as benefit does. The estimate "
            "shows which this is."
        )
    if getattr(endpoint, "sd", None) == "unknown" and isinstance(endpoint.alternative, float):
        yield (
            f"The alternative of {endpoint.alternative:g} is in standard deviations. To state it "
            "in the outcome's own units, give the sd."
        )
    if evidence is None and arms == 2:
        yield "Each trial's ratio is exact. The pooled estimate and p_nominal are approximate."
    for case in cases if evidence else ():
        if case.design and isinstance(evidence, OfEvents):
            yield (
                "The ratio and p_nominal are exact. Boundaries and p_design use the normal "
                "approximation to the log odds ratio, with the variance that the data show. With "
                "few events p_design is too small, so a threshold on p is judged by p_nominal."
            )
        if case.design and case.design.steerable:
            yield f"An investigator can steer {case.name}, and no figure here allows for that."
        if case.design and not case.design.fixed_sample:
            yield "The interval takes the size as fixed; early stopping tends to flatter a drug."

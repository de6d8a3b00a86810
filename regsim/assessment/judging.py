"""The same data before each regulator and design: is the drug approved, and on what p-value?"""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regsim.assessment.analyses import Analysis, analysis_at, is_by_look
from regsim.assessment.evidence import Evidence
from regsim.assessment.findings import EvidencePath, Judgement, Remark
from regsim.assessment.observed import NoRatioError
from regsim.assessment.setting import Case
from regsim.assessment.stopping import add_stop, planned_boundary
from regsim.errors import naming
from regsim.trials.beliefs import Hypotheses
from regsim.trials.boundary import Region
from regsim.trials.designs import Design, Fixed
from regsim.trials.endpoints import Endpoint
from regsim.trials.priors import Prior
from regsim.trials.thresholds import Posterior, PValue, Ratio, Threshold, as_threshold
from regsim.trials.trial import Trial

MOST_LOOKS_KEPT = 200


def sides_of_test(threshold: object) -> int | None:
    """None unless the threshold is on p, z or alpha."""
    return getattr(threshold, "sides", None)


@dataclass(frozen=True)
class Judge:
    """What all the cases of one assessment share."""

    evidence: Evidence
    endpoint: Endpoint
    hypotheses: Hypotheses
    knows_side: bool
    final: bool
    """Whether the data are declared to be the last analysis, whatever size was planned."""

    @cached_property
    def harm(self) -> bool:
        return self.endpoint.better != "either" and self.evidence.shows_harm()

    def of_trial(self, case: Case) -> list[Judgement]:
        """One for each size of the design that these data could belong to, if the size matters."""
        with naming(f"designs.{case.name}" if case.name else "threshold"):
            sizes = _possible_sizes(case.design, self.evidence.n)
            *smaller, largest = (self._judged(case, design) for design in sizes)
        if smaller and all(_findings(each) == _findings(largest) for each in smaller):
            return [replace(largest, rule=case.design)]
        return [*smaller, largest]

    def of_series(self, case: Case, trials: Iterable[Evidence]) -> Judgement:
        """A ratio or a posterior judges the pooled data; a demand for several wins, each trial."""
        found = self._blank(case, case.design)
        if case.threshold is None or not self.knows_side:
            return found
        threshold = as_threshold(case.threshold)
        if threshold.trials > 1:
            found.approved, found.remarks = self._count_wins(case, threshold, trials)
        elif isinstance(threshold, Ratio | Posterior) and not is_by_look(threshold):
            planned = self._planned(None, None)
            self._add_verdict(found, planned, _goal(found, planned), last=True)
        else:
            found.remarks.append(Remark("needs one trial"))
        return found

    def _count_wins(
        self, case: Case, threshold: Threshold, trials: Iterable[Evidence]
    ) -> tuple[bool | None, list[Remark]]:
        single, number = case._replace(threshold=threshold.but(trials=1)), 0
        for number, evidence in enumerate(trials, start=1):
            evidence.weigh(self.hypotheses)
            verdicts = {each.approved for each in replace(self, evidence=evidence).of_trial(single)}
            if verdicts == {False}:
                return False, [Remark("a trial lost", number)]
            if verdicts != {True}:
                return None, [Remark("needs one trial")]
        if number < threshold.trials:
            return False, [Remark("too few trials", number)]
        return True, []

    def _blank(self, case: Case, design: Design | None) -> Judgement:
        sides = self._sides(case.threshold)
        return Judgement(case.regulator, case.name, design, case.threshold, sides, harm=self.harm)

    def _sides(self, threshold: object) -> int:
        """Those of the test that decides, if one does; otherwise those of the evidence."""
        if self.knows_side:
            return sides_of_test(threshold) or self.endpoint.sides()
        prior = self.endpoint.alternative
        return self.endpoint.sides(threshold) if isinstance(prior, Prior) else 2

    def _planned(self, design: Design | None, offered: Design | None) -> Trial:
        """With no design, the data's own size counts as planned."""
        evidence = self.evidence
        design = design or Fixed.model_construct(n=evidence.n)
        listed = offered.schedule() if offered and len(offered.sizes) > 1 else None
        trial = Trial(self.endpoint, design, evidence.statistic, self.hypotheses, listed)
        if trial.looks[0] < evidence.first_size:
            trial.looks = trial.looks[trial.looks >= evidence.first_size]
        return trial

    def _judged(self, case: Case, design: Design | None) -> Judgement:
        found, evidence = self._blank(case, design), self.evidence
        if design is None and case.threshold is None:
            return found
        planned = self._planned(design, case.design)
        if not len(planned.looks):  # the rows open with so long a run in one arm
            return replace(found, remarks=[Remark("overrun", planned.design.size)])
        # A test's error rate holds at any last size, so data that overrun are its last analysis.
        size = int(planned.looks[-1])
        last = self.final or (evidence.n > size and sides_of_test(found.threshold) is not None)
        if last and evidence.n != size:
            found.remarks.append(Remark("last analysis", size))
        goal = _goal(found, planned)
        if found.threshold is not None and self.knows_side:
            self._add_verdict(found, planned, goal, last or evidence.n >= size)
        if found.rule is not None:
            boundary = planned_boundary(found, planned, goal, case.sponsor, self.knows_side)
            if boundary is not None:
                add_stop(found, evidence, planned, boundary, last)
        if found.approved and as_threshold(found.threshold or math.inf).trials > 1:
            found.approved = False
            found.remarks.append(Remark("too few trials", 1))
        return found

    def _add_verdict(self, found: Judgement, plan: Trial, goal: Region | None, last: bool) -> None:
        """The regulator judges the data as they stand, wherever the design would have stopped."""
        assert found.threshold is not None
        threshold, evidence = as_threshold(found.threshold), self.evidence
        if goal is None:
            found.remarks.append(Remark("no ratio"))
            return
        analysis = analysis_at(Analysis(plan, goal, threshold), evidence.n, last)
        if analysis is None:
            found.remarks.append(Remark("no entry", evidence.n))
            return
        trial, region, _ = analysis
        look, statistic = trial.looks.searchsorted([evidence.n]), evidence.statistics[-1:]
        found.approved = bool(trial.approves(region, look, statistic)[0])
        found.caveats = threshold.caveats(trial) + plan.design.caveats(plan)
        is_test = sides_of_test(threshold) is not None
        if not found.approved and region.holds(look, statistic)[0]:
            found.harm = found.harm or (is_test and evidence.no_difference in (None, evidence.null))
            found.remarks.append(Remark("worse side"))
        if is_test:
            found.p = evidence.p_nominal(found.sides)
            found.p_needed = _p_needed(analysis, evidence, int(look[0]), found.sides)
        if len(trial.looks) > len(plan.looks) and threshold.error_rate_key == "alpha":
            found.remarks.append(Remark("extra look", evidence.n))
        if not isinstance(found.threshold, float):
            with suppress(NoRatioError):
                found.boundary = _log_ratios_needed(analysis, evidence)


def _goal(found: Judgement, planned: Trial) -> Region | None:
    """Where the threshold is met at the planned looks. None if it needs a ratio that is lacking."""
    if found.threshold is not None:
        with suppress(NoRatioError):
            return planned.region(found.threshold)
    return None


def _findings(found: Judgement) -> Judgement:
    return replace(found, rule=None, boundary=None)


def _possible_sizes(design: Design | None, n: int) -> list[Design | None]:
    if design is None or len(design.sizes) == 1:
        return [design]
    if design.fixed_sample:
        return [design.chosen(min(design.sizes, key=lambda size: abs(size - n)))]
    return [design.chosen(size) for size in design.sizes if size >= min(n, design.size)]


def _p_needed(analysis: Analysis, evidence: Evidence, look: int, sides: int) -> float:
    trial, region, threshold = analysis
    if isinstance(threshold, PValue):
        p = threshold.entries(trial)[look]
        return float(p) if p < math.inf else 0.0
    return min(sides * evidence.p_to_win(trial, region, look), 1.0)


def _log_ratios_needed(analysis: Analysis, evidence: Evidence) -> EvidencePath:
    trial, region, threshold = analysis
    step = math.ceil(len(trial.looks) / MOST_LOOKS_KEPT)
    kept = np.arange(len(trial.looks))[::-step][::-1]
    with np.errstate(divide="ignore"):
        ratios = threshold.ratios(evidence.for_quoting(trial), region)
        return EvidencePath(trial.looks[kept], np.log(ratios[kept]))

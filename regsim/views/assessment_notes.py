"""The notes and caveats of an assessment, in words."""

from collections.abc import Iterator

from regsim.assessment.findings import Assessment, Judgement, NoRatio, Reason, Remark
from regsim.assessment.of_counts import is_counted_exactly
from regsim.trials.endpoints import Normal, Rates
from regsim.trials.thresholds import as_threshold

MOST_SD_RATIO = 1.25  # of the sample's sd to one that was declared, before it is pointed out
NO_RATIO: dict[NoRatio, str] = {
    "unequal variances": (
        "the Bayes factor assumes equal variances, and the arms' differ so much that the pooled "
        "and Welch's standard errors are more than a quarter apart"
    ),
    "no alternative": "a likelihood ratio needs an alternative, and none was given",
}
REMARKS: dict[Reason, str] = {
    "last analysis": "these data are its last analysis, at n = {n:,} in place of {number:,}",
    "extra look": "these data count as one more look, unless --final declares them the last",
    "no ratio": "there is no verdict, because {no_ratio}",
    "no entry": "there is no verdict, because the threshold has no entry for n = {number:,}",
    "needs one trial": (
        "there is no verdict, because {threshold} judges one planned trial; a series is judged by "
        "a ratio, a posterior or a number of wins"
    ),
    "worse side": "the evidence meets the threshold, but on the worse side",
    "too few trials": "it has {number} of the {trials} winning trials that are asked for",
    "a trial lost": "every trial has to win, and trial {number} did not",
    "needs a threshold": "where it stops depends on a threshold, and none was given",
    "needs a side": "where it stops depends on which side is better",
    "needs a ratio": "where it stops depends on the ratio, but {no_ratio}",
    "steerable": "an investigator can steer who gets which arm, so no p-value follows from it",
    "stopped earlier": "it would have stopped at patient {number:,}",
    "overrun": "it would have stopped by n = {number:,}, unless --final declares this its end",
    "between looks": "it would not have stopped at n = {n:,}, and its next look is at {number:,}",
    "sampled on": "it would not have stopped at these data, but sampled on",
    "stopped in any order": "it would have stopped sooner, in whatever order these outcomes came",
}


def note_of(judgement: Judgement, found: Assessment) -> str | None:
    return "; ".join(_remark(remark, judgement, found) for remark in judgement.remarks) or None


def caveats_of_assessment(found: Assessment) -> list[str]:
    return list(dict.fromkeys(_caveats(found)))


def _remark(remark: Remark, judgement: Judgement, found: Assessment) -> str:
    threshold = None if judgement.threshold is None else as_threshold(judgement.threshold)
    return REMARKS[remark.reason].format(
        n=found.n,
        number=remark.number,
        threshold=threshold,
        trials=threshold.trials if threshold else 1,
        no_ratio=NO_RATIO[found.no_ratio] if found.no_ratio else "",
    )


def _caveats(found: Assessment) -> Iterator[str]:
    endpoint = found.endpoint
    if found.no_ratio:
        yield f"No verdict or posterior rests on a ratio here, because {NO_RATIO[found.no_ratio]}."
    if not found.arms and found.test == "z test":
        of = "the estimate" if isinstance(endpoint, Normal) else "the log of the estimate"
        yield f"The figures take {of} as normal, with a known standard error."
    if found.trials and found.trials > 1:
        yield "The pooled estimate and its p-value assume one effect in all the trials."
    if found.drugs and found.shrunken is None:
        yield (
            "These data lie beyond every effect that the scenario's drugs have, so there is no "
            "shrunken estimate, and the ratio is a rough one. Check that the units are the same."
        )
    if isinstance(endpoint, Normal) and endpoint.sd != "unknown":
        largest = max(found.sample_sds, default=0)
        if largest > MOST_SD_RATIO * endpoint.sd:
            yield (
                f"The figures take the sd as {endpoint.sd:g}, as was declared, but the data show "
                f"{largest:.3g}. If it is not really known, they overstate the evidence."
            )
    yield from _on_designs(found)


def _on_designs(found: Assessment) -> Iterator[str]:
    endpoint, judgements = found.endpoint, found.judgements
    for each in judgements:
        yield from each.caveats
        if each.conditional_power is not None and getattr(endpoint, "sd", None) == "unknown":
            yield "With unknown sd, conditional power is a normal approximation."
    if isinstance(endpoint, Rates) and found.arms and not found.trials:
        designs = (each.rule for each in judgements if each.rule)
        if not all(is_counted_exactly(endpoint, design) for design in designs):
            yield (
                "So large a trial has its conditional power, and its p_design after the first "
                "look, from the normal approximation."
            )

"""The report of an assessment. It is for a colleague who has seen neither the data nor regsim."""

import math
from collections.abc import Iterator
from typing import Any

import tomli_w

from regsim.assessment.findings import Assessment, Judgement
from regsim.scenario.files import as_table
from regsim.scenario.readers import Bayesian, Bettor, Frequentist, Reader, Sceptic
from regsim.trials.designs import Design, Free, Inverse, Target
from regsim.views.assessment_sentences import (
    chance_text,
    design_label,
    has_several_regulators,
    interval_text,
    p_text,
    ratio_name,
    ratio_text,
    the_side,
    unit_of_size,
    value_text,
)
from regsim.views.assessments import assessment_view
from regsim.views.glossary import GLOSSARY
from regsim.views.sections import Section
from regsim.views.wording import listed, percent, threshold_text

MOST_LOOKS_NAMED = 8


def assessment_page(found: Assessment) -> dict[str, Any]:
    data, evidence, *rest = assessment_view(found)
    designs = Section("The designs", sentences=list(dict.fromkeys(_designs(found))))
    settings = as_table({"endpoint": found.endpoint, "stakes": found.stakes, "drugs": found.drugs})
    if found.better is None:
        del settings["endpoint"]["better"]
    if found.baseline:
        settings["endpoint"]["null"] = found.baseline
    terms = ("design", "null", "threshold", "worthwhile" if found.drugs else "alternative")
    return {
        "title": found.title,
        "opening": [
            Section("The finding", sentences=list(_finding(found))),
            data,
            designs,
            evidence,
        ],
        "caption": _caption(found),
        "sections": [*rest, Section("How to read the numbers", sentences=list(_terms(found)))],
        "terms": {term: GLOSSARY[term] for term in terms},
        "scenario": tomli_w.dumps(settings),
    }


def _finding(found: Assessment) -> Iterator[str]:
    estimate = found.estimate
    if math.isnan(estimate.value):
        yield the_side(found)
    else:
        opening = f"The {estimate.of} is {value_text(estimate)} ({interval_text(estimate)})."
        yield " ".join([opening, the_side(found), *_weight_of_evidence(found)])
    for each in found.judgements:
        if each.threshold is not None and found.better is not None:
            yield _decision(each, found)


def _weight_of_evidence(found: Assessment) -> Iterator[str]:
    if found.log_lr is None or found.no_ratio:
        return
    if found.posterior is not None and found.drugs:
        yield f"The chance that the drug works is now {chance_text(found.posterior)}."
        return
    factor = ratio_text(abs(found.log_lr))
    if found.log_lr <= 0:
        yield f"The data favour the null by a factor of {factor}."
    elif found.endpoint.sides() == 2:
        yield f"The data favour an effect, of either sign, by a factor of {factor}."
    else:
        yield f"The data favour the alternative by a factor of {factor}."


def _decision(each: Judgement, found: Assessment) -> str:
    assert each.threshold is not None
    who = each.regulator if has_several_regulators(found) else "The regulator"
    verdict = {True: "approves", False: "does not approve", None: "has no verdict"}[each.approved]
    under = f" under the design {design_label(each, found)}" if each.design else ""
    if each.threshold == math.inf:
        return f"{who} {verdict}{under}, which it bans."
    asked = threshold_text(each.threshold)
    if isinstance(each.threshold, float):
        asked = f"a {ratio_name(found)} of at least {asked}"
    decided = ""
    if each.p is not None and each.p_needed:
        decided = f" Here p is {p_text(each.p)}, and at most {p_text(each.p_needed)} wins."
    if each.conditional_power and not each.approved:
        decided += " The trial can still win at a later look."
    return f"{who} {verdict}{under}, where it asks for {asked}.{decided}"


def _designs(found: Assessment) -> Iterator[str]:
    for each in found.judgements:
        if each.rule is not None:
            yield f"The design {design_label(each, found)} {_rule(each.rule, unit_of_size(found))}."


def _rule(design: Design, unit: str) -> str:
    sizes = [f"{size:,}" for size in design.sizes]
    if design.fixed_sample:
        return f"analyses {' or '.join(sizes)} {unit} once, whatever they show"
    if isinstance(design, Inverse):
        kind = "successes" if design.successes else "failures"
        return (
            f"goes on until {design.successes or design.failures:,} {kind}, or {sizes[-1]} {unit}"
        )
    looks = design.schedule()
    when = f"looks at the data after {listed(f'{n:,}' for n in looks[:MOST_LOOKS_NAMED])} {unit}"
    if len(looks) > MOST_LOOKS_NAMED:
        when = f"looks at the data {len(looks):,} times, from {looks[0]:,} to {sizes[-1]} {unit}"
    if len(sizes) > 1:
        when += f" (the sponsor chooses the last from {listed(sizes)})"
    if isinstance(design, Free):
        return f"{when}, and stops whenever that is best for the sponsor"
    if not isinstance(design, Target):
        return f"{when}, and stops by the rule called {design.kind}"
    goal = f"a ratio of {design.stop_at:g}" if design.stop_at else "the threshold"
    gives_up = ", or gives up if the evidence is weak" if design.futility else ""
    return f"{when}, and stops as soon as it reaches {goal}{gives_up}"


def _caption(found: Assessment) -> str:
    if found.no_ratio:
        return f"The {found.estimate.of} and its 95% interval, against the null."
    accrued = " as it accrued" if found.series or found.path else ""
    favoured = "an effect of either sign" if found.endpoint.sides() == 2 else "the alternative"
    if found.drugs:
        favoured = "a drug that works"
    text = f"The evidence{accrued}, on a log scale. Above 0, the data favour {favoured}."
    if any(each.boundary for each in found.judgements):
        text += " A threshold that changes from look to look is marked at each, as a ratio."
        if found.estimate.of == "odds ratio" and found.arms:
            text += " Each mark is for the control rate that the data show."
    return text


def _terms(found: Assessment) -> Iterator[str]:
    judgements = found.judgements
    if found.drugs:
        yield from _terms_of_drugs(found)
    elif not found.no_ratio:
        yield (
            f"The {ratio_name(found)} is how many times likelier these data are under the "
            "alternative than under the null, and log_lr is its natural log. It is the same under "
            f"every design. The posterior is what it makes of the prior of {percent(found.prior)}."
        )
    yield (
        "p_nominal is the chance that a useless drug gives a result at least this extreme, if the "
        "trial's size was fixed in advance."
    )
    if any(each.design for each in judgements) and not found.trials:
        yield (
            "p_design is the same chance under a design's stopping rule, where an earlier win "
            "counts as more extreme. There is none if that design would not have stopped here."
        )
    if any(each.adjusted for each in judgements):
        yield (
            "A trial that may stop early tends to stop on a lucky run. The adjusted estimate "
            "allows for that: it is as likely to fall above the true effect as below it."
        )
    if any(each.conditional_power is not None for each in judgements):
        yield (
            "Conditional power is the chance that the trial wins at one of its planned later "
            "looks, given the data so far, if the drug has the effect that was hoped for."
        )
    if found.series:
        useless = "On average over the drugs that do not work" if found.drugs else "Under the null"
        yield (
            "Capital is what a stake of 1, bet against the null, has become after each trial. It "
            f"is the {ratio_name(found)} of all the trials so far. {useless}, its chance of ever "
            "reaching 20 is at most 1 in 20; the dynamic p-value is that bound for its peak."
        )
    if found.better is not None:
        yield " ".join(_readers(found))


def _terms_of_drugs(found: Assessment) -> Iterator[str]:
    weighted = ""
    if found.drugs and found.drugs.utility == "proportional":
        weighted = ", with each effect weighted by what its approval would gain or lose"
    yield (
        f"The {ratio_name(found)} is how many times likelier these data are among drugs that work "
        f"than among the others{weighted}. Its natural log is log_lr. The posterior is the plain "
        f"chance that this drug works, as {percent(found.prior)} of new drugs do."
    )
    yield (
        "A striking result owes something to luck. The shrunken estimate is the effect to expect, "
        "given both the data and the effects that new drugs have. It holds under any design."
    )


def _readers(found: Assessment) -> Iterator[str]:
    yield (
        "Each reader stands for a way of reading a trial. The loss ratio is how many good "
        "approvals it takes to make up for one bad one."
    )
    for reader in found.readers:
        yield f"The reader {reader.name} {_standard(reader, found.stakes.loss_ratio)}."


def _standard(reader: Reader, loss_ratio: float) -> str:
    if type(reader) in (Bayesian, Sceptic):
        own = getattr(reader, "prior_effective", None)
        start = f"starts from a prior of {percent(own)}, and " if own else ""
        return f"{start}is convinced by a posterior of {percent(loss_ratio / (1 + loss_ratio))}"
    if type(reader) is Frequentist:
        return f"is convinced by a p_design of at most {reader.alpha:g}"
    if type(reader) is Bettor:
        return f"is convinced when a stake of 1 against the null ends at {1 / reader.alpha:.4g}"
    return f"follows the rule called {reader.kind}"

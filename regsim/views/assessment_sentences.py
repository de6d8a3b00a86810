"""Sentences about real data, which the terminal and the report share."""

import math
from collections.abc import Iterator

from regsim.assessment.findings import Assessment, Estimate, Judgement
from regsim.scenario.files import as_table
from regsim.trials.endpoints import Endpoint, Normal, Rates
from regsim.trials.priors import Prior
from regsim.views.wording import count, figure, listed, percent


def ratio_text(log_ratio: float) -> str:
    """A ratio from its log, even beyond the range of a float."""
    if abs(log_ratio) < 700:
        return f"{math.exp(log_ratio):.4g}"
    exponent, fraction = divmod(log_ratio / math.log(10), 1)
    return f"{10**fraction:.3g}e{exponent:+.0f}"


def p_text(p: float, se: float = 0.0) -> str:
    if se:
        return figure(p, se)
    return f"{p:.4g}" if p > 1e-300 else "< 1e-300"


def chance_text(chance: float) -> str:
    """Near certainty, the digits that matter are those of the doubt."""
    if chance >= 0.99995:
        return "> 99.99%"
    return f"{chance:.2%}" if chance > 0.99 else percent(chance)


def value_text(estimate: Estimate) -> str:
    return "none" if math.isnan(estimate.value) else f"{estimate.value:z.4g}"


def interval_text(estimate: Estimate) -> str:
    low, high = estimate.interval
    return f"95% interval {low:z.4g} to {high:z.4g}"


def ratio_name(found: Assessment) -> str:
    if found.drugs and found.drugs.utility == "proportional":
        return "stake-weighted ratio"
    composite = found.drugs or isinstance(found.endpoint.alternative, Prior)
    return "Bayes factor" if composite else "likelihood ratio"


def unit_of_size(found: Assessment) -> str:
    """What `n` counts."""
    if found.estimate.of == "hazard or odds ratio":
        return "events or patients"
    return "events" if found.estimate.of == "hazard ratio" else "patients"


def design_label(each: Judgement, found: Assessment) -> str:
    """Its name, with its size where the data are judged under several."""
    sizes = {
        other.rule.size for other in found.judgements if other.rule and other.design == each.design
    }
    if each.rule and len(sizes) > 1:
        return f"{each.design}, up to {each.rule.size:,}"
    return each.design or ""


def case_label(each: Judgement, found: Assessment) -> str:
    """What sets one judgement apart from the others: "target, before Strict"."""
    label = design_label(each, found)
    return f"{label}, before {each.regulator}" if has_several_regulators(found) else label


def has_several_regulators(found: Assessment) -> bool:
    return len({each.regulator for each in found.judgements}) > 1


def the_data(found: Assessment) -> Iterator[str]:
    names = found.names
    if names.outcome and not found.trials:
        counted = f", counting {names.event}" if names.event else ""
        yield f"The outcome is {names.outcome}{counted}."
    if found.trials:
        span = f", from {names.trials[0]} to {names.trials[-1]}" if len(names.trials) > 1 else ""
        yield f"The data are {names.outcome} in {count(found.trials, 'trial')}{span}."
    if found.arms:
        yield f"In all, the {_arms(found)}" if found.trials else f"The {_arms(found)}"
    elif found.trials:
        yield f"Each reports its {found.estimate.of}, and in all n is {found.n:,}."
    else:
        yield f"A published {found.estimate.of}, from {found.n:,} {unit_of_size(found)}."
    for why, rows in found.left_out.items():
        yield f"Left out: {count(rows, 'row')} with {why}."


def _arms(found: Assessment) -> str:
    def result(index: int, arm: dict[str, float]) -> str:
        if "successes" in arm:
            return f"{arm['successes']:,} of {arm['n']:,} ({percent(arm['successes'] / arm['n'])})"
        sd = f" (sd {found.sample_sds[index]:.4g})" if found.sample_sds else ""
        return f"a mean of {arm['mean']:z.5g}{sd} in {count(int(arm['n']), 'patient')}"

    results = [result(index, arm) for index, arm in enumerate(found.arms)]
    if len(results) == 1:
        return f"result is {results[0]}."
    labels = [f" ({label})" for label in found.names.arms] or ["", ""]
    return f"treated arm{labels[0]} has {results[0]}, and the control arm{labels[1]} {results[1]}."


def the_hypotheses(found: Assessment) -> str:
    endpoint = found.endpoint
    if isinstance(endpoint, Rates):
        return (
            f"With a control rate of {endpoint.control_rate:.4g}, the null is a treated rate of "
            f"{endpoint.null:.4g}, and the alternative {_alternative(endpoint)}."
        )
    null = f"The null is a {found.estimate.of} of {found.null:.6g}"
    if found.drugs:
        return (
            f"{null}. New drugs' effects are spread as the scenario says, and a drug works if its "
            f"{found.estimate.of} is {found.better} than {found.worthwhile:.6g}.{_known_sd(found)}"
        )
    if endpoint.alternative is None:
        return f"{null}."
    text = f"{null}, and the alternative {_alternative(endpoint)}"
    if not isinstance(endpoint, Normal) or endpoint.sd != "unknown":
        return f"{text}.{_known_sd(found)}"
    text += ", in standard deviations from it."
    if isinstance(endpoint.alternative, float) and found.sample_sds:
        sd = math.hypot(*found.sample_sds) / math.sqrt(len(found.sample_sds))
        text += (
            f" That is about {endpoint.alternative * sd:.3g} in the outcome's own units; to state "
            "it in those, give the sd."
        )
    return text


def _known_sd(found: Assessment) -> str:
    if isinstance(found.endpoint, Normal) and found.arms:
        return f" The sd is taken as {found.endpoint.sd:.4g}."
    return ""


def _alternative(endpoint: Endpoint) -> str:
    if not isinstance(endpoint.alternative, Prior):
        return f"{endpoint.alternative:.4g}"
    table = as_table(endpoint.alternative)
    name, positive = table.pop("prior"), table.pop("positive", False)
    settings = listed(f"{key} {value:.4g}" for key, value in table.items())
    kept = f" (its {tested_side(endpoint)} side only)" if positive else ""
    return f"a {name} prior with {settings}{kept}"


def tested_side(endpoint: Endpoint) -> str:
    return "higher" if endpoint.direction > 0 else "lower"


def the_side(found: Assessment) -> str:
    """Which side is better, and which side the data are on."""
    of = found.estimate.of
    if math.isnan(found.estimate.value):
        seen = "these data say nothing, since every patient in a trial had the same outcome"
    elif found.direction is None:
        seen = f"the {of} equals the null"
    else:
        seen = f"the {of} is {found.direction} than the null"
    if found.better is None:
        return (
            f"Nothing says which side is better, so there is no verdict; {seen}. Give --better "
            "higher or --better lower."
        )
    if found.better == "either":
        return f"An effect on either side counts, and {seen}."
    if found.harm:
        return f"Significant harm: {found.better} is better, but {seen}."
    conjunction = "and" if found.direction == found.better else "but"
    return f"{found.better.capitalize()} is better, {conjunction} {seen}."


def verdict_text(each: Judgement) -> str:
    if each.threshold is None:
        return ""
    if each.approved is None:
        return "none"
    if each.approved:
        return "approved"
    return "not approved: significant harm" if each.harm else "not approved"

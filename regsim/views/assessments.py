"""The view of `assess`."""

from collections.abc import Iterator

import numpy as np

from regsim.assessment.findings import Assessment, Estimate, EvidencePath, Judgement, Series
from regsim.views.assessment_sentences import (
    case_label,
    chance_text,
    design_label,
    has_several_regulators,
    interval_text,
    p_text,
    ratio_name,
    ratio_text,
    tested_side,
    the_data,
    the_hypotheses,
    the_side,
    value_text,
    verdict_text,
)
from regsim.views.sections import Row, Section
from regsim.views.wording import listed, percent, threshold_text

MOST_TRIALS_SHOWN = 50
MOST_SIZES_SHOWN = 10


def assessment_view(found: Assessment) -> list[Section]:
    sections = [
        Section("The data", sentences=[*the_data(found), the_hypotheses(found)]),
        Section("The evidence", list(_evidence(found)), [the_side(found)], labels=3),
    ]
    if found.series:
        sections.append(_series(found.series, found.names.trials))
    if found.path:
        sections.append(_path(found.path))
    return [*sections, _verdicts(found), Section("Notes", sentences=found.caveats)]


def _row(measure: str, value: str, detail: str) -> Row:
    return {"measure": measure, "value": value, "detail": detail}


def _estimate(measure: str, estimate: Estimate) -> Row:
    return _row(measure, value_text(estimate), f"{interval_text(estimate)} ({estimate.method})")


def _evidence(found: Assessment) -> Iterator[Row]:
    def under(measure: str, each: Judgement) -> str:
        return (
            f"{measure}, under {case_label(each, found)}" if len(found.judgements) > 1 else measure
        )

    yield _estimate(found.estimate.of, found.estimate)
    for each in found.judgements:
        if each.adjusted:
            yield _estimate(under("adjusted", each), each.adjusted)
    if found.shrunken:
        yield _estimate("shrunken", found.shrunken)
    if found.no_ratio == "unequal variances":
        yield _row(ratio_name(found), "none", "it assumes equal variances; see the notes")
    elif found.log_lr is not None:
        yield _row(ratio_name(found), ratio_text(found.log_lr), f"log_lr {found.log_lr:z.6f}")
    if found.posterior is not None:
        detail = f"that {_claim(found)}, from a prior of {percent(found.prior)}"
        yield _row("posterior", chance_text(found.posterior), detail)
    sides = f"one-sided ({tested_side(found.endpoint)})" if found.sides == 1 else "two-sided"
    detail = f"{found.test}, {sides}, as if the size had been fixed"
    yield _row("p_nominal", p_text(found.p_nominal), detail)
    for each in found.judgements:
        if each.conditional_power is not None:
            given = "if the drug works" if found.drugs else "under the alternative"
            detail = f"that this trial wins at a later look, {given}"
            yield _row(
                under("conditional power", each), chance_text(each.conditional_power), detail
            )


def _claim(found: Assessment) -> str:
    if found.better in ("higher", "lower"):
        return "the drug works"
    return (
        "it has an effect, either way" if found.endpoint.sides() == 2 else "the alternative holds"
    )


def _series(series: Series, names: tuple[str, ...]) -> Section:
    rows = [
        {
            "trial": f"{index + 1}. {names[index]}" if names else str(index + 1),
            "n": f"{series.n[index]:,}",
            "capital": ratio_text(series.log_capital[index]),
            "log capital": f"{series.log_capital[index]:z.4f}",
        }
        for index in range(len(series.n))[-MOST_TRIALS_SHOWN:]
    ]
    final, peak = series.log_capital[-1], series.peak_log_capital
    sentences = [f"Log capital ends at {final:z.4f}."]
    if len(rows) < len(series.n):
        sentences.insert(
            0, f"These are the last {len(rows)} of {len(series.n):,} trials; --json gives all."
        )
    if series.peak_trial:
        sentences.append(
            f"It peaks at {peak:.4f}, after trial {series.peak_trial}, so the dynamic p-value is "
            f"{p_text(series.dynamic_p)}."
        )
    else:
        sentences.append("It never rises above the stake, so the dynamic p-value is 1.")
    if peak > final and series.peak_trial:
        sentences.append(
            "The evidence is the final capital: a bettor who played on has lost the peak."
        )
    return Section("A stake of 1 against the null, trial by trial", rows, sentences)


def _path(path: EvidencePath) -> Section:
    steps = np.unique((np.arange(1, MOST_SIZES_SHOWN + 1) * len(path.n) - 1) // MOST_SIZES_SHOWN)
    rows = [
        {
            "patients": f"{path.n[step]:,}",
            "ratio": ratio_text(path.log_lr[step]),
            "log_lr": f"{path.log_lr[step]:z.4f}",
        }
        for step in steps
    ]
    return Section("The evidence as patients accrued", rows, labels=0)


def _verdicts(found: Assessment) -> Section:
    judgements = found.judgements
    rows = [_verdict(each, found) for each in judgements]
    sentences = [
        f"{case_label(each, found) or 'Threshold'}: {each.note}."
        for each in judgements
        if each.note
    ]
    if any(each.p is not None for each in judgements):
        sentences.insert(0, "p is the nominal p-value that decided; it has to be at most p needed.")
    is_one_cell = not judgements[0].design and judgements[0].threshold is None
    if found.better is not None:
        if is_one_cell:
            sentences.append(f"These data convince {rows[0]['convinces']}.")
        sentences.append(_readers(found))
    if is_one_cell:
        rows = []
    return Section("The verdicts", rows, list(dict.fromkeys(sentences)), labels=10)


def _verdict(each: Judgement, found: Assessment) -> Row:
    row = dict.fromkeys(["regulator", "design", "threshold", "verdict", "ratio", "p"], "")
    row |= dict.fromkeys(["p needed", "p_design", "stops at", "convinces"], "")
    row |= {"design": design_label(each, found), "verdict": verdict_text(each)}
    if has_several_regulators(found):
        row["regulator"] = each.regulator or ""
    if each.threshold is not None:
        row["threshold"] = threshold_text(each.threshold)
    if each.p is not None and each.p_needed is not None:
        row["p"] = p_text(each.p)
        row["p needed"] = p_text(each.p_needed) if each.p_needed else "no win here"
    elif each.design and found.log_lr is not None and not found.no_ratio:
        row["ratio"] = ratio_text(found.log_lr)
    if each.design and not found.trials:
        row["p_design"] = (
            "none" if each.p_design is None else p_text(each.p_design, each.p_design_se)
        )
    if each.design and (found.path or each.stops_at):
        row["stops at"] = _stop_text(each)
    if found.better is not None:
        convinced = [name for name, yes in each.convinced.items() if yes]
        row["convinces"] = ", ".join(convinced) or "no reader"
    return row


def _stop_text(each: Judgement) -> str:
    if each.stops_at is not None:
        return f"{each.stops_at:,}"
    goes_on = any(remark.goes_on for remark in each.remarks)
    return "goes on" if goes_on else "unknown"


def _readers(found: Assessment) -> str:
    judgements = found.judgements
    text = (
        f"The readers are {listed(judgements[0].convinced)}, with a loss ratio of "
        f"{found.stakes.loss_ratio:g}."
    )
    silent = [name for each in judgements for name, view in each.convinced.items() if view is None]
    if not silent:
        return text
    lacking = ["p_design"] if any(each.p_design is None for each in judgements) else []
    if found.no_ratio:
        lacking.append("ratio")
    silent = list(dict.fromkeys(silent))
    verb = "has" if len(silent) == 1 else "have"
    return f"{text} Where there is no {' or '.join(lacking)}, {listed(silent)} {verb} no view."

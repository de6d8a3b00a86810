"""The view of `assess`."""

import math

import numpy as np

from regsim.assessment.assessing import Assessment, EvidencePath, Judgement
from regsim.assessment.series import Series
from regsim.scenario.files import as_table
from regsim.trials.priors import Prior
from regsim.views.sections import Row, Section
from regsim.views.wording import count, figure, listed, percent, threshold_text

MOST_TRIALS_SHOWN = 50
MOST_SIZES_SHOWN = 10


def assessment_view(found: Assessment) -> list[Section]:
    left_out = [
        f"Left out: {count(rows, 'row')} with {why}." for why, rows in found.left_out.items()
    ]
    return [
        Section("The data", sentences=[_data(found), *left_out, _hypotheses(found)]),
        Section("The evidence", _evidence(found), labels=3),
        *([_series(found.series)] if found.series else []),
        *([_path(found.path)] if found.path else []),
        _judgements(found),
        Section("Notes", sentences=found.caveats),
    ]


def ratio_text(log_ratio: float) -> str:
    """A ratio from its log, even beyond the range of a float."""
    if abs(log_ratio) < 700:
        return f"{math.exp(log_ratio):.4g}"
    exponent, fraction = divmod(log_ratio / math.log(10), 1)
    return f"{10**fraction:.3g}e{exponent:+.0f}"


def _p_text(p: float, se: float = 0.0) -> str:
    return figure(p, se) if se else f"{p:.4g}" if p > 1e-300 else "< 1e-300"


def _data(found: Assessment) -> str:
    arms = [
        f"{arm['successes']:,} of {arm['n']:,}"
        if "successes" in arm
        else f"a mean of {arm['mean']:.5g} in {arm['n']:,}"
        for arm in found.arms
    ]
    text = arms[0] if len(arms) == 1 else f"{arms[0]} treated, and {arms[1]} controls"
    trials = f", over {count(len(found.series.n), 'trial')}" if found.series else ""
    return f"{text[0].upper()}{text[1:]}{trials}."


def _hypotheses(found: Assessment) -> str:
    endpoint = found.endpoint
    if isinstance(endpoint.alternative, Prior):
        table = as_table(endpoint.alternative)
        name, positive = table.pop("prior"), table.pop("positive", False)
        settings = listed(f"{key} {value:.4g}" for key, value in table.items())
        alternative = f"a {'positive ' * positive}{name} prior with {settings}"
    else:
        alternative = f"{endpoint.alternative:.4g}"
    unit = " (in standard deviations)" * (getattr(endpoint, "sd", None) == "unknown")
    null = endpoint.null + found.baseline
    return (
        f"The endpoint is {endpoint.kind}: the null is {null:.6g}, and the alternative "
        f"{alternative}{unit}."
    )


def _evidence(found: Assessment) -> list[Row]:
    estimate, stakes, (low, high) = found.estimate, found.stakes, found.estimate.interval
    ratio = "Bayes factor" if isinstance(found.endpoint.alternative, Prior) else "likelihood ratio"
    claim = "the drug works" if found.endpoint.sides() == 1 else "it has an effect, either way"
    rows = {
        estimate.of: (
            "none" if math.isnan(estimate.value) else f"{estimate.value:.4g}",
            f"95% interval {low:.4g} to {high:.4g} ({estimate.method})",
        ),
        ratio: (ratio_text(found.log_lr), f"log_lr {found.log_lr:.6f}"),
        "posterior": (
            percent(found.posterior) if found.posterior < 0.9995 else "> 99.9%",
            f"that {claim}, from a prior of {percent(stakes.prior_effective)}",
        ),
        "p_nominal": (
            _p_text(found.p_nominal),
            f"{'one' if found.sides == 1 else 'two'}-sided, as if the size had been fixed",
        ),
    }
    return [
        {"measure": name, "value": value, "detail": more} for name, (value, more) in rows.items()
    ]


def _series(series: Series) -> Section:
    rows = [
        {
            "trial": str(index + 1),
            "patients": f"{series.n[index]:,}",
            "capital": ratio_text(series.log_capital[index]),
            "log capital": f"{series.log_capital[index]:.4f}",
        }
        for index in range(len(series.n))[-MOST_TRIALS_SHOWN:]
    ]
    final, peak = series.log_capital[-1], series.peak_log_capital
    sentences = [f"Log capital ends at {final:.4f}."]
    if len(rows) < len(series.n):
        sentences.insert(0, f"These are the last {len(rows)} of {len(series.n):,} trials.")
    if series.peak_trial:
        sentences.append(
            f"It peaks at {peak:.4f}, after trial {series.peak_trial}, so the dynamic p-value is "
            f"{_p_text(series.dynamic_p)}."
        )
    else:
        sentences.append("It never rises above the stake, so the dynamic p-value is 1.")
    if peak > final and series.peak_trial:
        sentences.append(
            "The evidence is the final capital: a bettor who played on has lost the peak."
        )
    return Section("A stake of 1 against the null, trial by trial", rows, sentences, labels=0)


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


def _judgements(found: Assessment) -> Section:
    several = len({each.regulator for each in found.judgements}) > 1
    designed = any(each.design for each in found.judgements)

    def row(each: Judgement) -> Row:
        p = "none" if each.p_design is None else _p_text(each.p_design, each.p_design_se)
        stop = "goes on" if each.stops_at is None else f"{each.stops_at:,}"
        return {
            "regulator": (each.regulator or "") * several,
            "design": each.design or "",
            "threshold": "" if each.threshold is None else threshold_text(each.threshold),
            "verdict": {True: "approved", False: "not approved", None: ""}[each.approved],
            "ratio": ratio_text(found.log_lr) * designed,
            "p_design": p * (designed and not found.series),
            "stops at": stop * (designed and found.path is not None),
            "convinces": ", ".join(name for name, yes in each.convinced.items() if yes)
            or "no reader",
        }

    notes = [
        f"{each.design or 'Threshold'}{f', before {each.regulator}' * several}: {each.note}."
        for each in found.judgements
        if each.note
    ]
    silent = {
        name: 0 for each in found.judgements for name, v in each.convinced.items() if v is None
    }
    readers = (
        f"The readers are {listed(found.judgements[0].convinced)}, with a loss ratio of "
        f"{found.stakes.loss_ratio:g}."
    )
    if silent:
        readers += f" With no p_design, {listed(silent)} has no view."
    rows = [row(each) for each in found.judgements]
    if not designed and found.judgements[0].threshold is None:  # it would be a table of one cell
        rows, notes = [], [f"These data convince {rows[0]['convinces']}."]
    return Section("The verdicts", rows, [*dict.fromkeys(notes), readers], labels=8)

"""The view of `design`."""

import math

import numpy as np

from regsim.game.protocols import Protocol
from regsim.trials.arrays import Floats
from regsim.views.sections import Row, Section
from regsim.views.wording import figure, needs_text, percent, share_text, sides_text

MOST_LOOKS_SHOWN = 20


def protocols_view(
    protocols: list[Protocol], power: float | None = None, every_look: bool = False
) -> list[Section]:
    sections = [_looks(each, every_look) for each in protocols]
    caveats = dict.fromkeys(caveat for each in protocols for caveat in each.caveats)
    hypotheses = "H0 is the null, H1 the alternative"
    if protocols[0].type_one_error is not None:
        hypotheses = "H0 stands for all the drugs that do not work, H1 for those that do"
    key = [
        "Each row is the least result that stops the trial with approval. p is one-sided and "
        f"nominal. {hypotheses}, and ± is a standard error.",
        *_on_sides(protocols),
    ]
    sizes = [] if power is None else [_on_size(each, power) for each in protocols]
    return [
        *sections,
        Section("Power and size", [_summary(each) for each in protocols], sizes),
        _allocations(protocols),
        Section("Notes", sentences=[*key, *caveats]),
    ]


def shows_harm(protocols: list[Protocol]) -> bool:
    """Whether any trial can stop on the worse side."""
    return any(
        each.better != "either" and np.isfinite(each.critical_other_side).any()
        for each in protocols
    )


def _on_sides(protocols: list[Protocol]) -> list[str]:
    better, scale = protocols[0].better, protocols[0].scale
    if better == "either":
        return ["An effect on either side of the null counts, so the other side also wins."]
    sentences = [sides_text(better)]
    if scale != "successes":
        sentences = [f"A {better} effect is better, and gives a larger {scale}."]
    if shows_harm(protocols):
        sentences.append("A result on the other side is evidence of harm, and is never approved.")
    return sentences


def _looks(protocol: Protocol, every_look: bool) -> Section:
    total = len(protocol.looks)
    shown = np.arange(total)
    notes = []
    if total > MOST_LOOKS_SHOWN and not every_look:
        shown = np.arange(1, MOST_LOOKS_SHOWN + 1) * total // MOST_LOOKS_SHOWN - 1
        notes.append(
            f"These are {len(shown)} of {total:,} looks, and each row's chances are since the row "
            "above. --every-look shows all."
        )
    chances = np.array([protocol.stopping, protocol.approving]).cumsum(axis=-1)[..., shown]
    stopping, approving = np.diff(chances, prepend=0)
    if protocol.trials:
        notes.append(
            f"Chances are from {protocol.trials:,} simulated trials; each has a standard error of "
            f"at most {50 / protocol.trials**0.5:.2f} points."
        )
    digits = ".0f" if protocol.scale == "successes" else ".4f"
    gives_up = protocol.gives_up
    rows = [
        {
            "n": f"{protocol.looks[look]:,}",
            protocol.scale: _number(protocol.critical[look], digits) or "none",
            "other side": _number(protocol.critical_other_side[look], digits),
            "p": _number(protocol.p[look], ".3g"),
            "ratio": _number(protocol.likelihood_ratio[look], ".4g"),
            "effect": _number(protocol.effect[look], ".4g"),
            "goes on": _ranges(protocol.continues[:, look], digits) if gives_up else "",
            "stop H0": percent(stopping[0, row]),
            "stop H1": percent(stopping[1, row]),
            "win H0": percent(approving[0, row]),
            "win H1": percent(approving[1, row]),
        }
        for row, look in enumerate(shown)
    ]
    title = f"{protocol.label}: {needs_text(protocol.threshold, 'likelihood ratio')}"
    return Section(title, rows, notes, labels=0)


def _number(value: float, digits: str) -> str:
    return "" if math.isnan(value) else format(value, digits)


def _ranges(ends: Floats, digits: str) -> str:
    return ", ".join(filter(None, (_range(pair, digits) for pair in ends.reshape(-1, 2).tolist())))


def _range(ends: list[float], digits: str) -> str:
    (bottom, top), digits = ends, digits.replace("4", "2")
    if math.isnan(bottom):
        return "" if math.isnan(top) else f"to {top:{digits}}"
    if math.isnan(top):
        return f"from {bottom:{digits}}"
    if bottom == top:
        return f"{top:{digits}}"
    return f"{min(bottom, top):{digits}} to {max(bottom, top):{digits}}"


def _summary(each: Protocol) -> Row:
    return {
        "design": each.label,
        "largest n": f"{each.size:,}",
        "false approvals": share_text(each.approval[0], each.approval_se[0], decimals=3),
        "at the null": "" if each.type_one_error is None else share_text(each.type_one_error, 0, 3),
        "power": share_text(each.approval[1], each.approval_se[1], decimals=3),
        "mean n, H0": figure(each.expected_n[0], each.expected_n_se[0], decimals=1),
        "mean n, H1": figure(each.expected_n[1], each.expected_n_se[1], decimals=1),
    }


def _on_size(each: Protocol, power: float) -> str:
    if each.smallest_size is None:
        return (
            f"No size within the limits gives {each.label} a power of {power:g}; it is unchanged."
        )
    about = "about " if each.approval_se.any() else ""
    first = f"{each.label} first reaches a power of {power:g} at {about}n = {each.smallest_size:,}"
    if each.lasting_size == each.smallest_size:
        return f"{first}."
    return f"{first}. Some larger trials fall short; it holds from n = {each.lasting_size:,} on."


def _allocations(protocols: list[Protocol]) -> Section:
    rows = [
        {
            "design": each.label,
            "bias": figure(audit.bias, audit.bias_se),
            "right guesses": share_text(audit.predictability, audit.predictability_se),
            "arm gap": figure(audit.arm_imbalance, audit.arm_imbalance_se, 1),
            "covariate gap": figure(audit.covariate_imbalance, audit.covariate_imbalance_se, 1)
            if audit.covariate_imbalance
            else "",
            "power": share_text(each.approval[1], each.approval_se[1]),
            "worse treated": figure(audit.worse_treated, audit.worse_treated_se, 1),
        }
        for each in protocols
        if (audit := each.allocation)
    ]
    key = (
        "Simulated, for a drug that works. A gap is the difference in the arms' sizes, overall "
        "or within half of a covariate. Worse treated counts patients per trial."
    )
    return Section("Allocation rules", rows, [key] if rows else [])

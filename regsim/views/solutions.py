"""The view of `solve`."""

import math
from collections.abc import Iterator

from regsim.game.outcome import Outcome
from regsim.game.paper import Paper
from regsim.game.solution import Solution
from regsim.views.policies import announcements, rates, threshold_rows
from regsim.views.schedules import schedules_view
from regsim.views.sections import Row, Section, without_repeats
from regsim.views.sensitivity import sensitivity_view
from regsim.views.wording import figure, listed, sides_text, significant, threshold_text


def solution_view(solution: Solution) -> list[Section]:
    policies, notes = solution.policies, [sides_text(solution.better), *solution.caveats]
    if solution.set_aside:
        notes.insert(0, f"This sets aside {listed(solution.set_aside)}. `compare` plays it all.")
    has_truth = "informed" in policies

    def row(name: str, outcome: Outcome) -> Row:
        utilities = {"utility": figure(outcome.utility, outcome.utility_se)}
        if has_truth:
            utilities["true utility"] = figure(outcome.true_utility, outcome.true_utility_se)
        return {"policy": name} | rates(vars(outcome)) | utilities

    assumed = " (as the players assume, except for true utility)" if has_truth else ""
    return [
        announcements([row for item in policies.items() for row in threshold_rows(*item)]),
        Section(f"What follows, per drug{assumed}", [row(*item) for item in policies.items()]),
        *schedules_view(solution),
        *([_paper(solution, solution.paper)] if solution.paper else []),
        _boundaries(solution),
        Section("Notes", sentences=notes),
        Section("Does penalising pay?", sentences=solution.verdict.sentences),
        *([sensitivity_view(solution.sensitivity)] if solution.sensitivity else []),
    ]


def _paper(solution: Solution, paper: Paper) -> Section:
    chances = {
        "α": paper.alpha, "β": paper.beta, "Δ0": paper.delta_0, "Δa": paper.delta_a,
        "δ": paper.delta, "ε": paper.epsilon,
    }  # fmt: skip
    row = {"P·W": threshold_text(paper.pw)}
    row |= {name: figure(chance, paper.se) for name, chance in chances.items()}
    title = "Gandenberger's quantities, with both designs judged at P·W"
    return Section(title, [row], list(_on_the_paper(solution, paper)), labels=0)


def _on_the_paper(solution: Solution, paper: Paper) -> Iterator[str]:
    yield (
        "P·W is the ratio at which approving breaks even. α and β are the fixed design's chances "
        "of a false approval and of a miss. The target design adds Δ0 to α, and Δa to the power."
    )
    outcome, sign = ("holds", ">") if paper.condition_holds else ("fails", "≤")
    yield (
        f"The condition for a penalty, Δ0·P·W > Δa, {outcome}: "
        f"{paper.condition_margin + paper.delta_a:.4g} {sign} {paper.delta_a:.4g}."
    )
    if paper.condition_holds != (solution.verdict.ban.answer == "pays"):
        yield (
            "That does not settle whether a ban pays here. It weighs only these two designs, at "
            "their largest sizes, whatever they cost and whoever would choose them."
        )
    about = "about " if paper.se > 0 else ""
    if solution.deterrence == math.inf:
        yield "With LR_f = P·W, no LR_t deters every selfish sponsor from the target design."
    elif solution.deterrence == 0:
        yield "With LR_f = P·W, selfish sponsors avoid the target design at any LR_t."
    elif solution.deterrence is not None:
        point = significant(solution.deterrence, 5)
        yield f"With LR_f = P·W, an LR_t above {about}{point} deters selfish sponsors."
    if solution.least_credibility:
        yield (
            "A ban deters those who watch the record only if the regulator keeps its word with a "
            f"chance above {about}{solution.least_credibility:.{2 if paper.se else 4}f}."
        )


def _boundaries(solution: Solution) -> Section:
    optimal = solution.policies["optimal"]
    rows = []
    for design, families in solution.boundaries.items():
        constant = f"constant ratio {threshold_text(optimal.thresholds[design])}"
        utilities = {constant: figure(optimal.utility, optimal.utility_se)}
        for best in families.values():
            unused = "" if best.chosen else " (nobody chooses it)"
            utilities[f"{best.threshold}{unused}"] = figure(best.utility, best.utility_se)
        rows += [{"design": design, "boundary": b, "utility": u} for b, u in utilities.items()]
    sentences = []
    if solution.ceiling is not None:
        opening = "As the players assume, no" if "informed" in solution.policies else "No"
        sentences.append(
            f"{opening} policy can earn more than {figure(solution.ceiling)}. That is the ceiling: "
            "what a regulator would earn who knew all that the sponsors know, and saw the largest "
            "trials at no cost."
        )
    if solution.one_trial_ceiling is not None and solution.one_trial_ceiling != solution.ceiling:
        sentences.append(
            f"With one trial for each drug it is {figure(solution.one_trial_ceiling)}."
        )
    title = "The best level of each boundary" if rows else "The ceiling"
    return Section(title, without_repeats(rows, "design"), sentences, labels=2)

"""The verdict in sentences, for the terminal, reports and the page alike."""

import math
from collections.abc import Iterator

from regsim.game.near_ties import Choice
from regsim.game.outcome import Outcome
from regsim.game.policies import Policies
from regsim.game.solution import AlphaLimit, Solution
from regsim.game.verdict import Change, Gain, Verdict
from regsim.scenario.policies import RESERVED_NAMES
from regsim.scenario.scenario import NO_TRIAL_NAME, Scenario
from regsim.views.wording import (
    amount,
    asks,
    interval_text,
    is_ban,
    listed,
    percent,
    threshold_text,
)

THE_BAN, THE_PENALTY = "the ban", "treating designs differently"


def size_of(gain: Gain) -> str:
    return amount(abs(gain.value), gain.se)


def detectable(gain: Gain) -> str:
    """What has to follow "no difference" where the utilities are simulated."""
    return " that the simulation can detect" if gain.se else ""


def answer(gain: Gain) -> str:
    """Whether something pays: the one place where that is worded."""
    if gain.answer == "no difference":
        return f"makes no difference{detectable(gain)}"
    return "pays" if gain.answer == "pays" else "does not pay"


def earns(gain: Gain, other: str) -> str:
    """ "earns 0.03 more per drug than" the other."""
    if gain.answer == "no difference":
        return f"earns as much as {other}"
    side = "more" if gain.answer == "pays" else "less"
    return f"earns {size_of(gain)} {side} per drug than {other}"


def verdict_sentences(policies: Policies, solution: Solution) -> list[str]:
    scenario, tolerance = policies.game.scenario, policies.precision.tolerance
    verdict, outcomes = solution.verdict, solution.policies
    sentences = [_as_drugs_behave(outcomes, tolerance)] if scenario.truth else []
    sentences += [_on_the_best(solution, tolerance), *_on_no_trials(verdict)]
    if any(each.patients for each in outcomes.values()):
        sentences += [
            _on_the_ban(verdict, outcomes["ban"]),
            _on_the_penalty(solution),
            *_on_the_mechanism(verdict, outcomes["naive"], outcomes["optimal"]),
            *_on_the_ladder(policies, solution),
        ]
    sentences += _on_near_ties(scenario, solution)
    sentences += _on_written_policies(solution, tolerance)
    sentences += _on_implied_stakes(solution)
    if solution.alpha_limit and scenario.stakes.max_alpha:
        sentences += _on_alpha_limit(scenario.stakes.max_alpha, solution.alpha_limit)
    sentences += _on_steering(scenario, outcomes["optimal"])
    if scenario.truth:
        sentences.append(_on_truth(outcomes["optimal"], outcomes["informed"]))
    return sentences


def headline(verdict: Verdict) -> str:
    """Both answers and the mechanism in one sentence."""
    if {"naive", "optimal"} <= set(verdict.no_trials):
        return next(_on_no_trials(verdict))
    ban = f"A ban {earns(verdict.ban, 'the naive policy')}"
    if verdict.penalty.answer != "pays":
        return f"{ban}, and no penalty beats asking the same of every design."
    how = {
        "deterrence": ", by deterring sponsors",
        "stronger evidence": ", by getting stronger evidence from the same designs",
        "both": ", by deterring some sponsors and getting stronger evidence from others",
        "none": "",
    }[verdict.mechanism]
    beats = f"the best penalty beats the best uniform threshold by {size_of(verdict.penalty)}"
    return f"{ban}, and {beats}{how}."


def _as_drugs_behave(outcomes: dict[str, Outcome], tolerance: float) -> str:
    """The verdict rests on what the players assume, so the true gains have to come before it."""
    ban, penalty = (
        f"{one} {earns(Gain.between(outcomes[one], outcomes[other], tolerance, true=True), other)}"
        for one, other in (("ban", "naive"), ("optimal", "uniform"))
    )
    return (
        f"As drugs really behave, {ban}, and {penalty}. What follows is the verdict as the players "
        "assume it."
    )


def _on_the_best(solution: Solution, tolerance: float) -> str:
    name, outcomes = solution.verdict.best, solution.policies
    best, within = outcomes[name], " that keeps to the limit" if solution.alpha_limit else ""
    what = ", a schedule" if name in solution.schedules else f", which {asks(best.thresholds)}"
    sentence = (
        f"The best policy here{within} is {name}{what}. It earns "
        f"{amount(best.utility, best.utility_se)} per drug"
    )
    if name == "naive":
        return f"{sentence}."
    naive = outcomes["naive"]
    return f"{sentence}, against {amount(naive.utility, naive.utility_se)} for the naive policy."


def _on_no_trials(verdict: Verdict) -> Iterator[str]:
    reasons = {
        "costs": "no trial is worth its cost to any sponsor",
        "out of reach": "no design can reach the threshold",
    }
    if "naive" in verdict.no_trials:
        why = reasons[verdict.no_trials["naive"]]
        yield f"Under the naive policy nobody runs a trial, as {why}."
    if "optimal" in verdict.no_trials:
        yield "The optimal policy invites no trial, as none that it could get is worth having."


def _moves(change: Change) -> list[str]:
    phrases = []
    for move in change.moves:
        part = "" if move.share > 0.999 else f"{percent(move.share)} of "
        if move.taken == NO_TRIAL_NAME:
            action = f"leave {move.left} and run no trial"
        elif move.left == NO_TRIAL_NAME:
            action = f"enter with {move.taken}"
        else:
            action = f"move from {move.left} to {move.taken}"
        phrases.append(f"{part}{move.group} sponsors {action}")
    return phrases


def _on_the_ban(verdict: Verdict, ban: Outcome) -> str:
    banned = [design for design, threshold in ban.thresholds.items() if is_ban(threshold)]
    if not banned:
        return "There is no design to ban, so the ban is the naive policy."
    sentence = f"Banning {listed(banned)} {answer(verdict.ban)}"
    if verdict.ban.answer != "no difference":
        sentence += f": it {earns(verdict.ban, 'the naive policy')}"
    if len(banned) == len(ban.thresholds):
        return f"{sentence}. No design is left, so nothing is approved."
    if moves := _moves(verdict.changes["ban"]):
        return f"{sentence}. Under the ban, {listed(moves)}."
    return f"{sentence}. No sponsor changes design."


def _on_the_penalty(solution: Solution) -> str:
    gain, optimal = solution.verdict.penalty, solution.policies["optimal"]
    ratio = solution.policies["uniform"].announced[0]
    same = "approving nothing" if is_ban(ratio) else f"asking {threshold_text(ratio)} of everyone"
    subject = THE_PENALTY.capitalize()
    if solution.schedules:
        subject = f"With one ratio for each design, {THE_PENALTY}"
    if gain.answer == "pays":
        how = f"the optimal policy {asks(optimal.thresholds)}, and {earns(gain, same)}"
        return f"{subject} {answer(gain)}: {how}."
    return f"{subject} adds nothing{detectable(gain)}: {same} does as well as any penalty."


def _on_the_mechanism(verdict: Verdict, naive: Outcome, optimal: Outcome) -> Iterator[str]:
    if optimal.thresholds == naive.thresholds:
        if "naive" not in verdict.no_trials:
            yield "No constant ratios beat the naive policy, so there is nothing to deter."
        return
    change = verdict.changes["optimal"]
    phrases = [listed(_moves(change))] if change.moves else []
    for stay in change.stays:
        then = "sample on to" if stay.samples_on else "must show"
        phrases.append(
            f"{listed(stay.groups)} sponsors stay with {stay.design} and {then} stronger evidence"
        )
    stronger = "gets stronger evidence" if change.moves else "changes no sponsor's design"
    opening = {
        "both": "works in two ways",
        "stronger evidence": stronger,
        "deterrence": "works by changing what sponsors choose",
        "none": asks(optimal.thresholds),
    }[verdict.mechanism]
    how = f": {'; '.join(phrases)}" if phrases else ""
    yield (
        f"The optimal policy {opening}{how}. Against the naive policy, false approvals go from "
        f"{percent(naive.false_approval_rate)} to {percent(optimal.false_approval_rate)}, and "
        f"power from {percent(naive.power)} to {percent(optimal.power)}."
    )


def _on_the_ladder(policies: Policies, solution: Solution) -> Iterator[str]:
    ladder, game = solution.verdict.ladder, policies.game
    if "blind" not in ladder or "tailored" not in ladder:
        if len(game.steps) > 1 and not policies.precision.is_simulated:
            yield _on_getting_schedules(solution, policies.precision.tolerance)
        return

    def adds(gain: Gain) -> str:
        if gain.answer == "no difference":
            return "adds nothing"
        return f"{'adds' if gain.answer == 'pays' else 'costs'} {size_of(gain)}"

    rungs = [
        f"the best single ratio {adds(ladder['uniform'])}",
        f"letting it vary with the number of patients {adds(ladder['blind'])}",
        f"knowing the design on top of that {adds(ladder['tailored'])}",
    ]
    sentence = f"Step by step from the naive policy: {'; '.join(rungs)}."
    if solution.one_trial_ceiling is None:
        yield sentence
        return
    left = solution.one_trial_ceiling - solution.policies["tailored"].utility
    if Gain.of(left, 0.0, policies.precision.tolerance).answer == "pays":
        yield f"{sentence} That leaves {amount(left)} to the ceiling for one trial."
    else:
        yield f"{sentence} That reaches the ceiling."


def _on_getting_schedules(solution: Solution, tolerance: float) -> str:
    utilities = [each.utility for found in solution.boundaries.values() for each in found.values()]
    gain = Gain.of(max(utilities, default=0) - solution.policies["optimal"].utility, 0, tolerance)
    more = (
        f"adds at least {size_of(gain)}" if utilities and gain.answer == "pays" else "may add more"
    )
    return (
        f"A threshold that varies with the number of patients {more}. For the best one, and for "
        "what knowing the stopping rule is worth, add --set schedules=true."
    )


def choice_text(scenario: Scenario, choice: Choice) -> str:
    if choice is None:
        return NO_TRIAL_NAME
    design, size = choice
    return f"{design} at n = {size:,}" if len(scenario.designs[design].sizes) > 1 else design


def _on_near_ties(scenario: Scenario, solution: Solution) -> Iterator[str]:
    """For the policies that are recommended."""
    best, outcomes = solution.verdict.best, solution.policies
    for name in dict.fromkeys([best, "optimal", *solution.schedules]):
        tie = solution.near_ties.get(name)
        if tie and (name == best or outcomes[name].announced != outcomes[best].announced):
            chosen, other = (choice_text(scenario, each) for each in (tie.chosen, tie.other))
            yield (
                f"The {name} policy rests on a near-tie: some {tie.group} sponsors barely prefer "
                f"{chosen} to {other}. If near-ties go the other way, it earns {amount(tie.loss)} "
                "less per drug."
            )


def _on_written_policies(solution: Solution, tolerance: float) -> Iterator[str]:
    outcomes = solution.policies
    for name, outcome in outcomes.items():
        if name in RESERVED_NAMES and name != "own":
            continue
        subject = "The scenario's own policy" if name == "own" else f"The policy {name}"
        gain = Gain.between(outcome, outcomes["optimal"], tolerance)
        sentence = f"{subject} {earns(gain, 'the optimal one')}"
        if gain.answer != "pays":
            yield f"{sentence}."
        elif solution.alpha_limit and name in solution.alpha_limit.breaches:
            yield f"{sentence}, but only by breaking the limit on false approvals."
        elif all(isinstance(threshold, float) for threshold in outcome.announced):
            yield f"{sentence}, so the search fell short of the best ratios."
        else:
            yield f"{sentence}, so it beats any constant ratios."


def _on_implied_stakes(solution: Solution) -> Iterator[str]:
    for name, stakes in solution.implied_stakes.items():
        where = f"of about {stakes.pw:.3g}" if stakes.approximate else f"of {stakes.pw:.3g}"
        if stakes.interval:
            where = f"in {interval_text(*stakes.interval)}"
        yield (
            f"For {name}, {solution.policies['own'].thresholds[name]} would be the right level at "
            f"a P·W {where}; here P·W is {solution.pw:.4g}."
        )


def _on_alpha_limit(max_alpha: float, limit: AlphaLimit) -> Iterator[str]:
    subject = f"Holding every design's false approvals to {max_alpha:g}"
    if limit.cost.answer == "pays":
        free = asks(limit.thresholds)
        cost = size_of(limit.cost)
        yield f"{subject} costs {cost} per drug; without it the optimal policy {free}."
    else:
        yield f"{subject} costs nothing{detectable(limit.cost)}."
    if limit.breaches:
        verb = "policy breaks" if len(limit.breaches) == 1 else "policies break"
        yield f"The {listed(limit.breaches)} {verb} that limit."


def _on_steering(scenario: Scenario, optimal: Outcome) -> Iterator[str]:
    hidden = getattr(scenario.endpoint, "hidden", 0)
    for name, design in scenario.designs.items():
        steerers = [
            f"{group} sponsors lean {sponsor.lean:+d}"
            for group, sponsor in zip(scenario.group_names(), scenario.sponsors, strict=True)
            if sponsor.lean and name in optimal.responses.get(group, ())
        ]
        if hidden and design.steerable and steerers and optimal.thresholds[name] != math.inf:
            yield (
                f"The optimal policy keeps {name}, which can be steered. That rests on knowing the "
                f"bias exactly: that {listed(steerers)}, and that the hidden prognosis has "
                f"correlation {hidden:g} with the outcome. A stronger bias would get useless drugs "
                "through, while a ban needs no such knowledge."
            )


def _on_truth(optimal: Outcome, informed: Outcome) -> str:
    really = amount(optimal.true_utility, optimal.true_utility_se)
    harm = ", which is worse than approving nothing" if optimal.true_utility < 0 else ""
    found = (
        f"As drugs really behave, the optimal policy earns {really} per drug{harm}, where it "
        f"expects {amount(optimal.utility, optimal.utility_se)}."
    )
    if informed.thresholds == optimal.thresholds:
        return f"{found} A regulator who knew the truth would announce the same."
    return (
        f"{found} A regulator who knows the truth {asks(informed.thresholds)}, and earns "
        f"{amount(informed.true_utility, informed.true_utility_se)}."
    )

"""Does penalising pay? The two answers and the mechanism, in sentences derived from the numbers."""

import math
from dataclasses import dataclass
from typing import Literal

from regsim.game.game import Game
from regsim.game.outcome import Outcome
from regsim.scenario.scenario import NO_TRIAL_NAME
from regsim.views.wording import amount, asks, listed, percent, threshold_text

Answer = Literal["pays", "loses", "no difference"]
Mechanism = Literal["deterrence", "stronger evidence", "both", "none"]


@dataclass(frozen=True)
class Gain:
    """One policy's utility minus another's."""

    value: float
    se: float
    """An upper bound on the standard error; 0 if the figures are exact."""
    answer: Answer

    @classmethod
    def of(cls, value: float, se: float, tolerance: float) -> "Gain":
        """A gain counts if it exceeds two standard errors, or else what the search can resolve."""
        if abs(value) <= (2 * se or 10 * min(tolerance, 1e-5)):
            return cls(value, se if value else 0.0, "no difference")
        return cls(value, se, "pays" if value > 0 else "loses")

    @classmethod
    def between(cls, one: Outcome, other: Outcome, tolerance: float, true: bool = False) -> "Gain":
        if true:
            value = one.true_utility - other.true_utility
            return cls.of(value, one.true_utility_se + other.true_utility_se, tolerance)
        return cls.of(one.utility - other.utility, one.utility_se + other.utility_se, tolerance)

    @property
    def qualifier(self) -> str:
        """What has to follow "no difference" where the figures are simulated."""
        return " that the simulation can detect" if self.se else ""

    def __str__(self) -> str:
        return amount(abs(self.value), self.se)


@dataclass(frozen=True)
class Verdict:
    ban: Gain
    """ban − naive: the paper's question."""
    penalty: Gain
    """optimal − uniform: what treating designs differently adds to asking more of everyone."""
    mechanism: Mechanism
    """How the optimal policy improves on the naive one."""
    sentences: list[str]


def verdict(game: Game, policies: dict[str, Outcome], tolerance: float) -> Verdict:
    naive, ban, uniform, optimal = (policies[p] for p in ("naive", "ban", "uniform", "optimal"))
    ban_gain, penalty = (
        Gain.between(ban, naive, tolerance),
        Gain.between(optimal, uniform, tolerance),
    )
    how, explanation = mechanism(game, naive, optimal)
    sentences = [
        _on_the_ban(ban_gain, naive, ban),
        _on_the_penalty(penalty, uniform, optimal),
        explanation,
    ]
    if game.scenario.truth:
        sentences.insert(0, _as_drugs_behave(policies, tolerance))
    if own := policies.get("own"):
        sentences.append(_on_own_policy(game, Gain.between(own, optimal, tolerance), own))
    return Verdict(ban_gain, penalty, how, sentences)


def headline(found: Verdict) -> str:
    """Both answers and the mechanism in one sentence."""
    ban = {
        "pays": f"A ban earns {found.ban} more per drug than the naive policy",
        "loses": f"A ban earns {found.ban} less per drug than the naive policy",
        "no difference": "A ban makes no difference",
    }[found.ban.answer]
    if found.penalty.answer != "pays":
        return f"{ban}, and no penalty beats asking the same of every design."
    how = {
        "deterrence": ", by deterring sponsors",
        "stronger evidence": ", by getting stronger evidence and deterring nobody",
        "both": ", by deterring some sponsors and getting stronger evidence from others",
        "none": "",
    }[found.mechanism]
    return f"{ban}, and the best penalty beats the best uniform threshold by {found.penalty}{how}."


def _as_drugs_behave(policies: dict[str, Outcome], tolerance: float) -> str:
    """The verdict rests on what the players assume, so the true gains have to come before it."""

    def gain(one: str, other: str) -> str:
        found = Gain.between(policies[one], policies[other], tolerance, true=True)
        change = {"pays": f"{found} more than", "loses": f"{found} less than"}
        return f"{one} earns {change.get(found.answer, 'the same as')} {other}"

    return (
        f"As drugs really behave, {gain('ban', 'naive')} per drug, and "
        f"{gain('optimal', 'uniform')}. What follows is the verdict as the players assume it."
    )


def _moves(before: Outcome, after: Outcome) -> list[tuple[str, str, str]]:
    """For each group that changes its mind: who, the design it leaves, and the one it takes."""
    moves = []
    for group, old in before.responses.items():
        new = after.responses[group]
        change = {design: new.get(design, 0) - old.get(design, 0) for design in old | new}
        left, taken = min(change, key=change.__getitem__), max(change, key=change.__getitem__)
        if change[taken] > 0.001:
            who = "" if change[taken] > 0.999 else f"{percent(change[taken])} of "
            moves.append((f"{who}{group} sponsors", left, taken))
    return moves


def _moves_text(moves: list[tuple[str, str, str]]) -> str:
    return listed(
        f"{who} leave {left} and run no trial"
        if taken == NO_TRIAL_NAME
        else f"{who} move from {left} to {taken}"
        for who, left, taken in moves
    )


def _on_the_ban(gain: Gain, naive: Outcome, ban: Outcome) -> str:
    banned = [design for design, threshold in ban.thresholds.items() if threshold == math.inf]
    if not banned:
        return "There is no design to ban, so the ban is the naive policy."
    subject, moves = f"Banning {listed(banned)}", _moves(naive, ban)
    how = f" Under the ban, {_moves_text(moves)}." if moves else " No sponsor changes design."
    if len(banned) == len(ban.thresholds):
        how = " No design is left, so nothing is approved."
    if gain.answer == "no difference":
        return f"{subject} makes no difference{gain.qualifier}.{how}"
    if gain.answer == "pays":
        return f"{subject} pays: it earns {gain} more per drug than the naive policy.{how}"
    return f"{subject} does not pay: it earns {gain} less per drug than the naive policy.{how}"


def _on_the_penalty(gain: Gain, uniform: Outcome, optimal: Outcome) -> str:
    ratio = next(iter(uniform.thresholds.values()))
    same = (
        "approving nothing" if ratio == math.inf else f"asking {threshold_text(ratio)} of everyone"
    )
    if gain.answer == "pays":
        return (
            f"Treating designs differently pays: the optimal policy {asks(optimal.thresholds)}, "
            f"and earns {gain} more per drug than {same}."
        )
    return (
        f"Treating designs differently adds nothing{gain.qualifier}: {same} does as well as any "
        "penalty."
    )


def mechanism(game: Game, naive: Outcome, optimal: Outcome) -> tuple[Mechanism, str]:
    """How the optimum improves on the naive policy: a word, and the sentence."""
    pw = game.scenario.stakes.pw
    if optimal.thresholds == naive.thresholds:
        return "none", "The naive policy is already optimal, so there is nothing to deter."
    raised = [
        name
        for name, ratio in optimal.thresholds.items()
        if isinstance(ratio, float) and ratio > pw
    ]
    moves = _moves(naive, optimal)
    stay = []
    for design in raised:
        if optimal.thresholds[design] != math.inf and (
            groups := [
                group
                for group, shares in optimal.responses.items()
                if min(shares.get(design, 0), naive.responses[group].get(design, 0)) > 0.001
            ]
        ):
            follows = game.scenario.designs[design].follows_goal()
            then = "sample on to" if follows else "must show"
            stay.append(
                f"{listed(groups)} sponsors stay with {design} and {then} stronger evidence"
            )
    effect = (
        f"Against the naive policy, false approvals go from {percent(naive.false_approval_rate)} "
        f"to {percent(optimal.false_approval_rate)}, and power from {percent(naive.power)} to "
        f"{percent(optimal.power)}."
    )
    deters = any(left in raised for _, left, _ in moves)
    how = "; ".join([_moves_text(moves), *stay] if moves else stay)
    if deters and stay:
        return "both", f"The optimum works both ways: {how}. {effect}"
    if stay:
        return "stronger evidence", f"The optimum deters nobody: {how}. {effect}"
    if deters:
        return "deterrence", f"The optimum works by deterrence: {how}. {effect}"
    return "none", f"The optimum {asks(optimal.thresholds)}{': ' * bool(how)}{how}. {effect}"


def _on_own_policy(game: Game, gain: Gain, own: Outcome) -> str:
    earns = f"The scenario's own policy earns {amount(own.utility, own.utility_se)} per drug"
    if gain.answer == "no difference":
        return f"{earns}, as much as the optimal one."
    if gain.answer == "loses":
        return f"{earns}, {gain} less than the optimal one."
    more, thresholds = f"{earns}, {gain} more than the optimal one", tuple(own.thresholds.values())
    if game.breaks_limit(thresholds):
        return f"{more}, which keeps to the limit on false approvals."
    if all(isinstance(threshold, float) for threshold in thresholds):
        return f"{more}, so the search fell short of the best ratios."
    return f"{more}, which keeps each ratio constant over looks."

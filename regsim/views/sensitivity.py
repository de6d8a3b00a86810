"""The view of `solve --sensitivity`."""

from regsim.game.sensitivity import Sensitivity
from regsim.game.verdict import Gain
from regsim.scenario.scenario import Scenario
from regsim.scenario.variations import EVERYONE_FREE, confined
from regsim.views.sections import Section
from regsim.views.verdicts import THE_BAN, THE_PENALTY, answer, size_of
from regsim.views.wording import amount, figure, listed


def sensitivity_sentences(scenario: Scenario, found: Sensitivity) -> list[str]:
    sentences, baseline = [], found.baseline
    for each in found.variations:
        questions = (THE_BAN, baseline.ban, each.ban), (THE_PENALTY, baseline.penalty, each.penalty)
        turns = [
            f"{subject} {answer(after)}"
            for subject, before, after in questions
            if after.answer != before.answer
        ]
        if turns:
            sentences.append(f"The verdict changes ({each.change}): {listed(turns)}.")
        stops_paying = baseline.penalty.answer == "pays" and each.penalty.answer != "pays"
        if each.change == EVERYONE_FREE and stops_paying:
            groups = scenario.group_names()
            habits = (
                f"{groups[i]} sponsors keep to {listed(scenario.menu(scenario.sponsors[i]))} trials"
                for i in confined(scenario)
            )
            sentences.append(f"So optimal beats uniform only because {listed(habits)}.")
    sentences = sentences or ["None of these changes alters the verdict."]
    worst = max(found.variations, key=lambda each: each.loss.value, default=baseline)
    if worst.loss.answer == "pays":
        sentences.append(
            f"The costliest change ({worst.change}) leaves the optimal policy earning "
            f"{amount(worst.utility, worst.utility_se)} per drug, {size_of(worst.loss)} short of "
            "the best."
        )
    return sentences + [f"Left out: {change} ({why})." for change, why in found.left_out.items()]


def sensitivity_view(found: Sensitivity) -> Section:
    def gain(each: Gain) -> str:
        return figure(each.value, each.se, decimals=4)

    rows = [
        {
            "change": each.change,
            "verdict": "changes" if each.verdict_changes else "",
            "ban − naive": gain(each.ban),
            "optimal − uniform": gain(each.penalty),
            "it earns": figure(each.utility, each.utility_se, decimals=4),
            "and loses": gain(each.loss),
        }
        for each in (found.baseline, *found.variations)
    ]
    key = (
        "Each row is solved again by a regulator who knows the change and the truth. The last two "
        "columns follow the optimal policy above, and what it loses against that regulator's best."
    )
    return Section("Which assumptions drive the answer", rows, [key, *found.sentences], labels=2)

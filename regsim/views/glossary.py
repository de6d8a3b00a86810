"""What each term means. The page, the reports and docs/glossary.md all take it from here."""

import re

THE_GAME = (
    "A regulator announces how much evidence it wants from each design of trial. Sponsors then "
    "choose the design that suits them. The regulator gains by approving drugs that work, and "
    "loses by approving useless ones."
)

GLOSSARY = {
    # The players
    "regulator": "Announces how much evidence it wants from each design of trial, and approves the "
    "drugs that reach it.",
    "sponsor": "A firm that gets a new drug in each round, and chooses how to test it.",
    "selfish": "A sponsor who wants approval, whether or not the drug works.",
    "humanitarian": "A sponsor who wants what the regulator wants.",
    "reader": "Someone who reads the published trials, and makes up their own mind about each "
    "drug.",
    "round": "Each sponsor gets one new drug and may run a trial, and the regulator decides.",
    # Drugs and trials
    "null": "The effect of a useless drug.",
    "alternative": "The effect of a drug that works.",
    "worthwhile": "Where drugs have effects of every size, a drug works if its effect is better "
    "than this.",
    "design": "The rule that says when a trial stops, and how patients get their treatment.",
    "fixed": "A design that treats a set number of patients, whatever the results.",
    "target": "A design that looks at the results as they come in, and stops as soon as they are "
    "good enough.",
    "free": "A design whose sponsor stops whenever that suits it best.",
    "look": "A point in a trial at which the results are analysed, and it may stop.",
    "pilot": "A small trial that a sponsor sees in private, before it chooses a design.",
    "no trial": "What a sponsor chooses when no trial is worth its cost, or none can win.",
    # Evidence
    "likelihood ratio": "How many times likelier a trial's results are if the drug works than if "
    "it is useless. It is the same whichever design gave those results. “Ratio” is short for it.",
    "threshold": "The evidence that the regulator asks of a design. A plain number is a likelihood "
    "ratio, and inf is a ban.",
    "LR_f": "The threshold for the fixed design.",
    "LR_t": "The threshold for the target design.",
    "alpha": "The chance that a design gets a useless drug approved.",
    "spending": "A threshold that shares alpha out among the looks. O'Brien-Fleming spending is "
    "strict early and lenient late.",
    "schedule": "A threshold that varies with the number of patients.",
    # Stakes
    "utility": "The regulator's score, per drug. Approving a drug that works gains 1, approving a "
    "useless one loses W, and patients may have a cost. With proportional utility, gains and "
    "losses grow with the effect's distance from worthwhile.",
    "W": "The loss ratio: how many true approvals it takes to make up for one false approval.",
    "P·W": "The likelihood ratio at which approving a drug breaks even. P is the odds against a "
    "new drug's working.",
    "false approval": "The approval of a drug that does not work. As a rate, it is the share of "
    "such drugs that are approved.",
    "power": "The share of working drugs that are approved.",
    "useless if approved": "The share of approved drugs that do not work.",
    "profit": "What sponsors earn from approvals less what their trials cost, per drug.",
    "capital": "A firm's money. It pays for trials and grows with sales, and a firm whose capital "
    "falls below zero closes.",
    # Policies
    "policy": "A threshold for every design.",
    "naive": "The policy that asks P·W of every design. It is right for each trial on its own, but "
    "ignores how sponsors respond.",
    "ban": "The policy that asks P·W of designs of fixed size that cannot be steered, and approves "
    "no others.",
    "uniform": "The policy that asks every design for the same ratio, and picks the best such "
    "ratio.",
    "optimal": "The policy that asks each design for a ratio of its own, and picks the best such "
    "ratios.",
    "blind": "The best schedule that is the same for every design, so that the regulator need not "
    "know the stopping rule.",
    "tailored": "The best schedule for each design. What it earns beyond blind is the worth of "
    "knowing the stopping rule.",
    "informed": "The optimal policy of a regulator who knows how drugs really behave.",
    "own": "The thresholds that the scenario gives its first regulator.",
    "penalty": "Asking more of one design than of another.",
    "deterrence": "A penalty so high that selfish sponsors leave the design.",
    "credibility": "The chance that the regulator keeps its word. Otherwise it gives way, and "
    "approves at P·W.",
    "ceiling": "More than any policy can earn: the utility from one analysis of all the patients "
    "there could be, at no cost.",
    "the paper's condition": "Δ0·P·W > Δa, from Gandenberger's “Differences Among Noninformative "
    "Stopping Rules Are Often Relevant to Bayesian Decisions”. Δ0 and Δa are what the target "
    "design adds to the fixed design's false approvals and power, when both are asked for P·W.",
    # Readers
    "bayesian": "A reader who goes by the published evidence alone.",
    "sceptic": "A reader who learns from past drugs how far to trust each design.",
    "frequentist": "A reader who is convinced by a small p-value, allowing for the stopping rule.",
    "bettor": "A reader who bets against the null, and is convinced by winning enough.",
    "false convictions": "The share of published useless drugs that convince a reader.",
    "missed drugs": "The share of published working drugs that do not convince a reader.",
    "Brier score": "The mean squared gap between a reader's belief and the truth. 0 is perfect, "
    "and always saying 50% scores 0.25.",
    "calibration": "Whether beliefs come true as often as they should: of the drugs that a reader "
    "puts at 30%, 30% should work.",
    # Numbers
    "exact": "Worked out from the probabilities, with no simulation.",
    "standard error": "The typical size of a simulated number's error. It follows ±, and bands and "
    "bars reach two of them each way.",
    "paired gain": "The difference between two policies that were played on the same drugs and "
    "patients.",
}


def terms_in(text: str) -> dict[str, str]:
    """The entries that a text needs, and those that their meanings need in turn."""
    found = _named_in(text)
    found = _named_in(" ".join([*found, *found.values()]))
    return dict(sorted(found.items(), key=lambda entry: entry[0].lower()))


def _named_in(text: str) -> dict[str, str]:
    text = re.sub(r"\b(its|their|your) own\b", "", text)  # that is not the policy
    return {
        term: meaning
        for term, meaning in GLOSSARY.items()
        if re.search(rf"(?<![\w-]){re.escape(term)}s?(?![\w-])", text, re.IGNORECASE)
    }

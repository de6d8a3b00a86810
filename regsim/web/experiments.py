"""Guided experiments. Each step goes to an address, and says what to look for there."""

EXPERIMENTS = {
    "Does a penalty pay?": {
        "?scenario=mixed": (
            "You ask the same of both designs. Selfish sponsors take the target design, and stop "
            "as soon as their evidence touches the threshold. Watch the red dots: useless drugs."
        ),
        "?scenario=mixed&policy=ban": (
            "Now the target design is banned, so they move to the fixed one. Your utility rises, "
            "although a likelihood ratio means the same under both designs."
        ),
        "?scenario=mixed&policy=optimal": (
            "Now target is allowed, but must show about ten times the evidence. They come back and "
            "sample on, and you earn more still. Drag its threshold past 206, and they leave."
        ),
    },
    "When does a ban backfire?": {
        "?scenario=ban-loses": (
            "Here the only fixed trial has three patients, so everyone takes the target design. "
            "Note what you earn."
        ),
        "?scenario=ban-loses&policy=ban": (
            "The ban pushes them into the tiny trial. False approvals fall, but so many good drugs "
            "are missed that you earn less."
        ),
        "?scenario=ban-loses&designs.fixed.n=20&policy=ban": (
            "With 20 patients in the fixed trial, the same ban pays. Move that slider to find "
            "where it turns."
        ),
    },
    "Will they believe you?": {
        "?scenario=credibility": (
            "You ban the target design, but keep your word only 30% of the time. Sponsors find "
            "that out, and call your bluff."
        ),
        "?scenario=credibility&regulators.0.keeps_word=0.9": (
            "With a credibility of 0.9, bluffing seldom pays, and the ban holds. How far can you "
            "lower it?"
        ),
    },
    "What should phase III have to show?": {
        "?scenario=phase-three": (
            "Drugs now have effects of every size, and trials cost money. Many drugs get no trial, "
            "and those with the most to earn get the largest."
        ),
        "?scenario=phase-three&policy=two-trials": (
            "Asking for two significant trials all but ends false approvals. But it keeps so many "
            "good drugs out that you earn less. Play is noisy, so go by the line called exact."
        ),
        "?scenario=phase-three&policy=tailored": (
            "The tailored schedule takes some seconds to find. It asks much of a trial that stops "
            "early, and little of one that runs to its end. It beats any constant ratios, though "
            "only by a few percent."
        ),
    },
}

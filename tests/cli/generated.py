"""Strategies for small scenarios that use every kind. Most are valid, and some clash."""

import math

from game.examples import one_of
from hypothesis import strategies as st

from regsim import Design, InputError


def table(optional=None, **required):
    """Values that are not strategies are constants."""
    required = {
        k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in required.items()
    }
    return st.fixed_dictionaries(required, optional=optional or {})


def rarely(strategy):
    """None three times in four, and a key that is None is dropped."""
    return st.integers(0, 3).flatmap(lambda draw: strategy if draw == 3 else st.none())


RATES = one_of(0.5, "3/7", 0.65, 0.1, 0.9, 1e-4, 0.9999)
RATE_PAIRS = st.lists(RATES, min_size=2, max_size=2, unique=True)
SHAPES = one_of(1, 0.5, 20)
SIDES = {"sides": one_of(1, 2)}
SIZES = one_of(12, 25, 6, 18, 4, 9, 5, 15, 3, 1)
POSITIVE = {"positive": st.booleans()}
BETTER = {"better": one_of("higher", "lower")}
UNEQUAL = {"allocation_ratio": one_of(2, "1/3")}
EFFECTS = st.one_of(
    one_of(0.5, -0.8, 0.01, 6),
    table(POSITIVE, prior="normal", mean=one_of(0, 0.5, -1), sd=one_of(0.5, 0.01, 10)),
    table(POSITIVE, prior="cauchy", scale=one_of(0.707, 0.05)),
)
ENDPOINTS = {
    "binary": RATE_PAIRS.map(lambda p: {"kind": "binary", "null": p[0], "alternative": p[1]}),
    "beta": table(kind="binary", null=RATES, alternative=table(prior="beta", a=SHAPES, b=SHAPES)),
    "normal": table(kind="normal", null=0, alternative=EFFECTS, sd=one_of(1, 3), arms=one_of(1, 2)),
    "t": table(kind="normal", null=0, alternative=EFFECTS, sd="unknown", arms=one_of(1, 2)),
    "allocated": table(
        {"hidden": one_of(0.3), "measured": one_of(0.4), "slope": one_of(0.3)},
        kind="normal", null=0, alternative=one_of(0.5, -1), sd=1, arms=2, covariates=one_of(1, 3),
    ),
    "rates": RATE_PAIRS.flatmap(lambda p: table(
        UNEQUAL | {"control": RATES, "test": one_of("score")},
        kind="rates", null=p[0], alternative=p[1],
    )),
    "survival": table(UNEQUAL, kind="survival", alternative=one_of(0.5, 0.99, 3)),
    "drugs": st.one_of(
        table(BETTER, kind="binary", null=one_of(0.5, 0.1)),
        table(BETTER, kind="normal", null=0, sd=one_of(1, 3), arms=one_of(1, 2)),
        table(BETTER | UNEQUAL, kind="survival"),
    ),
}  # fmt: skip
SPREADS = {
    "binary": (one_of(0.5, 0.65, 0.05, 0.9999), table(POSITIVE, prior="beta", a=SHAPES, b=SHAPES)),
    "normal": (
        one_of(0, 0.5, -0.3, 6),
        table(POSITIVE, prior="normal", mean=one_of(0, 0.5, -1), sd=one_of(0.5, 0.01, 10)),
    ),
    "survival": (
        one_of(1, 0.5, 1.2, 0.01),
        table(POSITIVE, prior="lognormal", median=one_of(1, 0.6), sd=one_of(0.3, 0.01, 2)),
    ),
}
"""By kind of endpoint: single effects, and priors."""
ALLOCATIONS = table(
    rule=one_of("simple", "blocks", "biased-coin", "minimisation", "discretion", "admissible")
)
ALPHAS = one_of(0.025, 0.3, 1e-6)
THRESHOLDS = st.one_of(
    one_of(8, math.inf, 1, 0.2, 1e12),
    table(SIDES, p=ALPHAS),
    table(SIDES, alpha=ALPHAS, shape=one_of("pocock", "obrien-fleming")),
    table(SIDES, alpha=ALPHAS, spending=one_of("pocock", "obrien-fleming")),
    table(SIDES, alpha=ALPHAS, spending="hwang-shih-decani", gamma=one_of(-4, 0, 2)),
    table(posterior=one_of(0.9, 0.1, 0.999999)),
    table(p=ALPHAS, trials=one_of(2, 10)),
    table(ratio=one_of(3, 0.2), trials=2),
)
ENTRIES = {
    "ratio": one_of(8, 1, math.inf, 1e-9), "p": one_of(0.025, 0.9, math.inf),
    "z": one_of(2, -1, math.inf, 40), "successes": one_of(3, 0, 30, math.inf),
}  # fmt: skip
REVENUES = one_of(100, 0.01, [1, 50], [[10, 3], [1e6, 1]])
FUTILITY = one_of(
    0.1, 0.9, {"z": 0}, {"z": [-1]}, {"successes": 1}, {"beta": 0.2, "spending": "pocock"}
)
COSTS = rarely(one_of(0.001, 0.05, 2))
STAKES = table(
    prior_effective=one_of(0.2, 0.5, 0.99, 1e-6),
    loss_ratio=one_of(2, 0.01, 1000),
    patient_cost=COSTS,
    max_alpha=rarely(ALPHAS),
)
READERS = st.lists(table(kind=one_of("bayesian", "frequentist", "sceptic", "bettor")), max_size=4)


def mixtures(kind):
    values, priors = SPREADS[kind]
    component = st.tuples(priors | table(value=values), one_of(1, 5, 1e-4))
    weighted = component.map(lambda pair: pair[0] | {"weight": pair[1]})
    return st.lists(weighted, min_size=2, max_size=3)


def looks_of(design):
    """How many entries a threshold by look needs, unless the first looks are too small."""
    try:
        return len(Design.parse(_without_none(design)).schedule())
    except InputError:
        return 1


def policies(named, kind):
    def thresholds(design):
        count = looks_of(design)
        by_look = [
            table(**{key: st.lists(entries, min_size=count, max_size=count)})
            for key, entries in ENTRIES.items()
            if key != "successes" or kind == "binary"
        ]
        return st.booleans().flatmap(lambda listed: st.one_of(by_look) if listed else THRESHOLDS)

    return table(**{name: thresholds(design) for name, design in named.items()})


def designs(family, kind):
    allocation = ALLOCATIONS | st.none() if family == "allocated" else st.none()
    kinds = [
        table(kind="fixed", n=SIZES | one_of([6, 12], [4, 5, 25]), allocation=allocation),
        table(kind="target", max_n=[8, 12], looks=st.none() | one_of(3), allocation=allocation),
        table(
            kind="target", max_n=SIZES, allocation=allocation, stop_at=rarely(one_of(8, 1.5)),
            looks=st.none() | one_of(2, 1, [2, 4]), min_n=rarely(one_of(2, 4)),
            futility=rarely(FUTILITY),
        ),
    ]  # fmt: skip
    if family in ("normal", "survival", "drugs"):
        kinds.append(table(kind="free", max_n=one_of(12, [8, 12]), looks=3))
    if kind == "binary":
        kinds += [
            table(kind="free", max_n=SIZES),
            table(kind="inverse", max_n=SIZES, successes=one_of(1, 4)),
            table(kind="inverse", max_n=SIZES, failures=one_of(1, 4)),
        ]
    return st.lists(st.one_of(kinds), min_size=1, max_size=3)


def _without_none(value):
    if isinstance(value, dict):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    return [_without_none(item) for item in value] if isinstance(value, list) else value


@st.composite
def scenarios(draw, family):
    endpoint = draw(ENDPOINTS[family])
    named = dict(zip("abc", draw(designs(family, endpoint["kind"])), strict=False))
    # Pilots and registries are refused with a prior, so most of the time they are left out there.
    plain = not isinstance(endpoint.get("alternative"), dict) and family not in ("t", "allocated")
    seldom = rarely if plain else lambda strategy: rarely(rarely(strategy))
    policy = policies(named, endpoint["kind"])
    regulator = table(
        kind=rarely(one_of("learning")),
        policy=policy | one_of("naive", "ban", "uniform", "optimal"),
        keeps_word=rarely(one_of(0, 0.5)),
        evidence=seldom(one_of("registered")),
    )
    sponsor = table(
        kind=one_of("selfish", "humanitarian"),
        count=one_of(20, 3, 1),
        designs=rarely(one_of(["a"])),
        patient_cost=COSTS,
        trial_cost=COSTS,
        learns_from=rarely(one_of("record", "peers", "own")),
        capital=rarely(one_of(0, 0.5)),
        revenue=rarely(REVENUES),
        pilot=seldom(one_of(4, math.inf)),
        attempts=rarely(one_of(3)),
        publishes=rarely(one_of("last")),
        lean=rarely(one_of(-1, 1)),
    )
    truth = table(share=one_of(0.3, 0, 1), effective=rarely(one_of(endpoint.get("null", 1))))
    stakes, drugs = draw(STAKES), None
    if family == "drugs":
        del stakes["prior_effective"]
        effects = mixtures(endpoint["kind"])
        truth = table(effects=effects)
        drugs = table(
            effects=effects,
            worthwhile=rarely(SPREADS[endpoint["kind"]][0]),
            utility=one_of("fixed", "proportional"),
        )
    scenario = table(
        rounds=one_of(5, 1),
        seed=st.integers(0, 2**40),
        endpoint=endpoint,
        stakes=stakes,
        drugs=drugs,
        policies=rarely(table(named=policy)),
        schedules=rarely(rarely(st.just(True))),
        truth=rarely(truth),
        designs=named,
        regulators=st.lists(regulator, min_size=1, max_size=2),
        sponsors=st.lists(sponsor, min_size=1, max_size=2),
        readers=READERS,
        market=rarely(table(sales=rarely(one_of("readers")), turnover=rarely(one_of(0, 0.5, 1)))),
    )
    return _without_none(draw(scenario))


@st.composite
def summaries(draw, endpoint):
    """The options that give `assess` data of the endpoint's form."""
    arms = endpoint.get("arms", 1 + (endpoint["kind"] == "rates"))
    sizes = [draw(SIZES) for _ in range(arms)]
    options = {"n": sizes}
    if endpoint["kind"] == "normal":
        options["mean"] = [draw(one_of(0.4, 0, -2, 1e3)) for _ in sizes]
        options["sample-sd"] = [draw(one_of(1, 1e-3, 50)) for _ in sizes]
    else:
        options["successes"] = [draw(st.integers(0, n)) for n in sizes]
    return [f"--{name}={','.join(map(str, values))}" for name, values in options.items()]

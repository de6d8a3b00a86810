"""Time `rs.run`, from a scenario to a DataFrame of trials, beside a plain Mesa model of `mixed`."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import plain_mesa
from scoreboard import Figure, best_time, command, report

import regsim as rs

cpu_time = partial(best_time, clock=time.process_time)

LEARNING = {
    "sponsors.0.learns_from": "record",
    "sponsors.1.learns_from": "peers",
    "regulators.0.policy": "ban",
    "regulators.0.keeps_word": 0.3,
    "readers": [{"kind": kind} for kind in ("bayesian", "frequentist", "sceptic", "bettor")],
}


class Cautious(rs.SponsorAgent):
    def choose(self, drug: Any, offers: Any) -> Any:
        return next(offer for offer in offers if offer.design == "fixed")


class Bold(rs.SponsorAgent):
    def choose(self, drug: Any, offers: Any) -> Any:
        return max(offers, key=lambda offer: offer.payoff)


def users_rate(sponsors: int, rounds: int) -> float:
    """The same trials as `mixed`, from a Market in which every sponsor has its own `choose`."""

    def play() -> Any:
        market = rs.Market(rs.read_scenario("mixed", {"rounds": rounds}))
        for agent in market.sponsors:
            agent.remove()
        Bold.create_agents(market, sponsors // 2, rs.Selfish())
        Cautious.create_agents(market, sponsors // 2, rs.Humanitarian())
        market.run_model()
        return market.result().trials

    return sponsors * rounds / cpu_time(play)


def rate(sponsors: int, rounds: int, changes: dict[str, Any] | None = None) -> float:
    """Trials logged in a second."""
    sizes = {"sponsors.0.count": sponsors // 2, "sponsors.1.count": sponsors // 2, "rounds": rounds}
    scenario = rs.read_scenario("mixed", sizes | (changes or {}))
    return sponsors * rounds / cpu_time(lambda: rs.run(scenario, progress=False).trials)


def plain_rate(sponsors: int, rounds: int) -> float:
    return sponsors * rounds / cpu_time(lambda: plain_mesa.run(sponsors, rounds), repeats=3)


def figures() -> Iterator[Figure]:
    # This comes first, because a child process's peak memory counts its parent's.
    million = [f"--set=sponsors.{group}.count=500000" for group in (0, 1)]
    seconds, megabytes = command("compare", "mixed", "--set=rounds=1", *million)
    yield Figure("compare, with a million sponsors and one round", seconds, " s", at_most=10)
    yield Figure("  its memory", megabytes, " MB", at_most=1500)
    for sponsors, rounds, target in (100, 1000, 3), (1000, 300, 10), (100_000, 30, 10):
        ours, theirs = rate(sponsors, rounds), plain_rate(sponsors, rounds)
        yield Figure(f"{sponsors:,} sponsors, {rounds:,} rounds", ours, " trials/s")
        yield Figure("  against plain Mesa", ours / theirs, "×", at_least=target)
    own_choice = users_rate(1000, 300) / plain_rate(1000, 300)
    yield Figure("1,000 with a user's `choose`, against plain Mesa", own_choice, "×", at_least=2)
    learning = rate(1000, 300, LEARNING)
    work = "learning sponsors and four readers, against the plain rate"
    yield Figure(work, learning / rate(1000, 300), "×", at_least=1 / 3)
    work = "  over 3,000 rounds, against 300"
    yield Figure(work, rate(1000, 3000, LEARNING) / learning, "×", at_least=0.9)


if __name__ == "__main__":
    report(figures())

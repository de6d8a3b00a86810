"""The yardstick: `mixed` under the naive policy, as one would first write it in Mesa.

Each sponsor draws its own trial with NumPy, and a DataCollector keeps the log.
"""

import math

import mesa
import numpy as np
import pandas as pd

NULL, ALTERNATIVE, PRIOR, LOSS_RATIO, THRESHOLD = 0.5, 0.65, 0.2, 2.0, 8.0
FIXED_N, MAX_N = 60, 150
PER_SUCCESS = math.log(ALTERNATIVE / NULL)
PER_FAILURE = math.log((1 - ALTERNATIVE) / (1 - NULL))
COLUMNS = ("design", "effective", "n", "log_lr", "approved", "regulator_utility", "belief")


class Sponsor(mesa.Agent):
    def __init__(self, model: mesa.Model, design: str) -> None:
        super().__init__(model)
        self.design = design

    def step(self) -> None:
        rng = self.model.rng
        self.effective = rng.random() < PRIOR
        rate = ALTERNATIVE if self.effective else NULL
        if self.design == "fixed":
            self.n, successes = FIXED_N, rng.binomial(FIXED_N, rate)
            self.log_lr = successes * PER_SUCCESS + (FIXED_N - successes) * PER_FAILURE
        else:
            path = np.where(rng.random(MAX_N) < rate, PER_SUCCESS, PER_FAILURE).cumsum()
            reached = path >= math.log(THRESHOLD)
            self.n = reached.argmax() + 1 if reached.any() else MAX_N
            self.log_lr = path[self.n - 1]
        self.approved = self.log_lr >= math.log(THRESHOLD)
        self.regulator_utility = self.approved * (1.0 if self.effective else -LOSS_RATIO)
        self.belief = 1 / (1 + (1 - PRIOR) / PRIOR * math.exp(-self.log_lr))


class PlainMarket(mesa.Model):
    def __init__(self, sponsors: int) -> None:
        super().__init__(rng=1)
        for design in ("target", "fixed"):
            Sponsor.create_agents(self, sponsors // 2, design)
        self.collector = mesa.DataCollector(agent_reporters={name: name for name in COLUMNS})

    def step(self) -> None:
        self.agents.do("step")
        self.collector.collect(self)


def run(sponsors: int, rounds: int) -> pd.DataFrame:
    model = PlainMarket(sponsors)
    for _ in range(rounds):
        model.step()
    return model.collector.get_agent_vars_dataframe()

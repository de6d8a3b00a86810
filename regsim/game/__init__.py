"""The game: the scenario, its kinds of player, best responses and the optimal policy."""

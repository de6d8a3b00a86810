"""The repeated game as a Mesa model: agents, the order of play, and the log."""

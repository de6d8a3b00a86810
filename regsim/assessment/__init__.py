"""Real data, put before the same readers and thresholds as the simulation."""

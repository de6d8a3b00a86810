"""The statistic that a trial watches: one class for each family of endpoints."""

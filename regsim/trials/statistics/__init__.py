"""The statistic that a trial watches: one class for each kind of data."""

"""Runs, comparisons and sweeps, in memory and in folders."""

"""Compiled inner loops. They take arrays and numbers, and check nothing."""

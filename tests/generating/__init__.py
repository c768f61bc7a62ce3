"""Writes small functions and inputs for them, on which the two engines must agree."""

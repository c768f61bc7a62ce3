"""Stand-ins for NumPy's functions. Whatever has none, or is declined by one, goes back to Python."""

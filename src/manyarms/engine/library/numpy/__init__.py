"""Stand-ins for NumPy's functions. What has none, or is declined by one, goes back to Python."""

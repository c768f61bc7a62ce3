"""NumPy's arrays in compiled code. Its own loops do the work, and it is asked for every dtype."""

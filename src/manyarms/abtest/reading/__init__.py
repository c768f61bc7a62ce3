"""From a user's table to counts, or to a log of decisions."""

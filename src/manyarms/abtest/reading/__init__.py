"""From a user's table to counts, or to a log of decisions."""

from manyarms.abtest.reading.counting import read_counts
from manyarms.abtest.reading.counts import Counts, Metric, Users, Weighted
from manyarms.abtest.reading.layout import Columns

__all__ = ["Columns", "Counts", "Metric", "Users", "Weighted", "read_counts"]

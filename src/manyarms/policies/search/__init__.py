"""Ways to find the arm with the highest index.

`Scan` scores every arm. The others remember enough to skip most of that work, and choose exactly
as it does, ties and random draws included.
"""

from manyarms.policies.search.leader import Leader
from manyarms.policies.search.scan import Scan, Search, SearchingPolicy
from manyarms.policies.search.shortlist import Shortlist
from manyarms.policies.search.tangents import Tangents, same_counts
from manyarms.policies.search.widths import Widths

__all__ = [
    "Leader",
    "Scan",
    "Search",
    "SearchingPolicy",
    "Shortlist",
    "Tangents",
    "Widths",
    "same_counts",
]

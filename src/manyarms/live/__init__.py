"""A policy that serves real traffic, and its storage."""

from typing import TYPE_CHECKING

from manyarms.core import lazy_exports

if TYPE_CHECKING:
    from manyarms.live.decisions import Decision as Decision
    from manyarms.live.finished import finished_count as finished_count
    from manyarms.live.guards import BURN_IN as BURN_IN
    from manyarms.live.guards import Guards as Guards
    from manyarms.live.learner import Learner as Learner
    from manyarms.live.memory.log import LOG_COLUMNS as LOG_COLUMNS
    from manyarms.live.memory.log import LOG_ID as LOG_ID
    from manyarms.live.memory.log import LOG_LIMITED as LOG_LIMITED
    from manyarms.live.store.reading import read_store as read_store
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)

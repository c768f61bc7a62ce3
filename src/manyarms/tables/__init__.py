"""From a file or a data frame to typed columns."""

from manyarms.tables import cells
from manyarms.tables.source import Row, Source, opened

__all__ = ["Row", "Source", "cells", "opened"]

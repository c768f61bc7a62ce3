"""Leaves out the end of a `Learner`'s log, where the successes are in and the failures are not.

A decision's id holds its round, so a gap in the rounds is a decision that is still open.
"""

import numpy as np

from manyarms import live
from manyarms.tables import Source


def keep_finished(source: Source) -> None:
    """If the `source` is a learner's log, keep the decisions whose time is up, and say so."""
    if not set(live.LOG_COLUMNS) <= set(source.header):
        return
    id = f"c{source.header.index('decision')}"
    if not live.LOG_ID.fullmatch(source.sample[0][source.header.index("decision")] or ""):
        return
    is_id = f"coalesce(regexp_full_match({id}, '{live.LOG_ID.pattern}'), false)"
    filled = f"c{source.header.index('time')} IS NOT NULL"
    ((last, is_whole),) = source.query(
        f"SELECT max(place), arg_max({is_id}, place) FROM cells WHERE {filled}"
    )
    if not is_whole and source.origin is None:  # the log was copied while a row was being written
        source.keep(f"place < {last}")
        source.notes.append("The last row is not a whole decision, and was left out.")

    # The tag, which names the process, comes last; in version 1 it came first.
    tag_first = f"strlen(split_part({id}, '-', -1)) < 12"
    tag = f"split_part({id}, '-', if({tag_first}, 1, -1))"
    round = f"TRY_CAST(split_part({id}, '-', if({tag_first}, 2, 1)) AS BIGINT)"
    runs = source.db.sql(
        f"SELECT {tag} AS tag, list({round}) AS rounds FROM cells WHERE {is_id} GROUP BY 1"
    ).fetchnumpy()
    rows, kept, still_open, ends = 0, 0, 0, []
    for name, unsorted in zip(runs["tag"], runs["rounds"], strict=True):
        rounds = np.sort(unsorted)
        gaps = np.maximum(np.diff(rounds, prepend=rounds[0]) - 1, 0)
        count = live.finished_count(gaps)
        rows, kept, still_open = rows + len(rounds), kept + count, still_open + int(gaps.sum())
        if count < len(rounds):
            ends.append(f"WHEN '{name}' THEN {round} < {rounds[count]}")
    if not kept:
        raise source.error(
            "many decisions all along this log have no row yet, so its rates would be too high. "
            "Give the Learner a window=, or call expire. If the rows were left out on purpose, "
            "delete the column 'decision'"
        )
    if ends:
        source.keep(f"NOT {is_id} OR CASE {tag} {' '.join(ends)} ELSE true END")
    if still_open:
        source.notes.append(
            f"Decisions that await a reward, and so have no row: {still_open:,}. "
            f"Rows left out because they were chosen among those: {rows - kept:,}."
        )
    _keep_among_all_arms(source, id)


def _keep_among_all_arms(source: Source, id: str) -> None:
    """Visitors who could not be shown some arm may be other people, and cannot be compared."""
    limited = f"coalesce(contains({id}, '{live.LOG_LIMITED}'), false)"
    ((left_out, rows),) = source.query(f"SELECT count_if({limited}), count({id}) FROM cells")
    if left_out == rows:
        raise source.error(
            "every decision had only some arms available, and a log does not say which, as a store "
            "does. If they were always the same, delete the column 'decision'"
        )
    if left_out:
        source.keep(f"NOT {limited}")
        source.notes.append(
            f"Only decisions among all arms are used. {left_out:,} with other arms available are "
            "left out, since their visitors may differ."
        )

"""Computes each metric's counts for several systems, without counting any line twice."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence, Sized
from functools import partial
from typing import Any

import numpy as np

from harness.metrics.cache import ResultCache, cache_key
from harness.metrics.metric import OWN_NORMALISATION, Array, Line, Metric
from harness.support.caching import ScopedCache
from harness.support.errors import UserError
from harness.support.progress import in_batches
from harness.text.unicode import without_reading_aids

log = logging.getLogger(__name__)

# This bounds the memory of a neural metric, such as BERTScore's vector for every token.
LINES_AT_ONCE = 256
# A plug-in may read files that we cannot see change, so it is cached only if it is this slow.
COSTLY_SECONDS_PER_LINE = 0.005

# A run scores its outputs and then reports on them. It opens each metric's cache only once.
caching_counts = ScopedCache()


def count_systems(
    metrics: Sequence[Metric],
    systems: Sequence[Sequence[Line]],
    levels: Sequence[str | None],
    language: str,
    version: int,
) -> list[dict[str, Array]]:
    """Returns, for each system, the counts behind each score. They have a row for each line.

    Cached counts may depend on the test set's `levels` and `language`, and the scorer's `version`.
    """
    # Sorting brings the lines of one source together, so that they can share the work on it.
    distinct = sorted({line for lines in systems for line in lines})
    position = {line: row for row, line in enumerate(distinct)}
    rows = [[position[line] for line in lines] for lines in systems]
    counts: list[dict[str, Array]] = [{} for _ in systems]
    for metric in metrics:
        identity = _identity(metric, language, version)
        if metric.needs_all_lines:
            tables = _count_together(metric, systems, levels, identity)
        else:
            table = _count_each(metric, distinct, identity)
            tables = [table[own] for own in rows]
        for own, own_table in zip(counts, tables, strict=True):
            own |= dict.fromkeys(metric.formulas, own_table)
    return counts


def _identity(metric: Metric, language: str, version: int) -> object:
    """Gives all that decides a costly metric's counts, or None if they are not to be cached."""
    if not (metric.models or metric.is_plugin):
        return None
    try:
        models = [model.hub.find(model.name).version for model in metric.models]
    except UserError:  # Counting reports this, unless the lines are copies and need no model.
        return None
    return [list(metric.formulas), str(metric.recipe), models, language, version]


def _count_together(
    metric: Metric,
    systems: Sequence[Sequence[Line]],
    levels: Sequence[str | None],
    identity: object,
) -> list[Array]:
    """Counts the lines of each system in one call, and caches them only as a whole."""
    if identity is None:
        return [np.array(_count(metric, lines), dtype=float) for lines in systems]

    def count(lines: Sequence[Line]) -> Array:
        cache = _open_cache(metric, [identity, lines, levels])
        if not cache.results:
            started = time.monotonic()
            table = _table(metric, _count(metric, lines)).tolist()
            _keep(metric, cache, {"table": table}, started, len(lines))
        return np.array(cache.results["table"])

    return list(in_batches(metric.name, lambda batch: list(map(count, batch)), systems, 1))


def _count_each(metric: Metric, lines: Sequence[Line], identity: object) -> Array:
    """Counts distinct lines. A costly metric shows its progress, and skips those in its cache."""
    if identity is None:
        return np.array(_count(metric, lines), dtype=float)
    cache = _open_cache(metric, identity)
    # A plug-in may read the references without saying so.
    reads_references = metric.needs_references or metric.is_plugin
    keys = [cache_key(line if reads_references else line[:2]) for line in lines]
    new = {key: line for key, line in zip(keys, lines, strict=True) if key not in cache.results}
    if metric.is_plugin and len(new) < len(keys) and cache.folder.is_dir():
        known = len(keys) - len(new)
        log.info("%s: the scores of %d lines come from %s", metric.name, known, cache.folder)

    def count(batch: Sequence[str]) -> Sequence[str]:
        started = time.monotonic()
        rows, counted = _count(metric, [new[key] for key in batch]), {}
        if isinstance(rows, Sized) and len(rows) != len(batch):
            raise UserError(
                f"The metric {metric.name} gave {len(rows)} rows for {len(batch)} lines. "
                "Make its `count` give one row for each line."
            )
        try:
            for key, row in zip(batch, rows, strict=True):
                counted[key] = np.asarray(row, float).tolist()
        finally:  # A metric that yields its rows one by one loses none of them if it fails.
            _keep(metric, cache, counted, started, len(counted))
        return batch

    list(in_batches(metric.name, count, list(new), LINES_AT_ONCE))
    return _table(metric, (cache.results[key] for key in keys))


def _keep(
    metric: Metric, cache: ResultCache, counts: Mapping[str, Any], started: float, lines: int
) -> None:
    """Stores the counts that were costly. One that is not finite may stand for a failed request."""
    cache.results |= counts
    if not metric.is_plugin or time.monotonic() - started >= COSTLY_SECONDS_PER_LINE * lines:
        cache.keep({key: own for key, own in counts.items() if np.isfinite(own).all()})


def _open_cache(metric: Metric, identity: object) -> ResultCache:
    return caching_counts.get(cache_key(identity), partial(ResultCache, metric.name, identity))


def _count(metric: Metric, lines: Sequence[Line]) -> Any:
    if OWN_NORMALISATION.items() <= metric.signature.items():
        lines = [Line(without_reading_aids(s), without_reading_aids(o), r) for s, o, r in lines]
    return metric.count(lines)


def _table(metric: Metric, rows: Iterable[Any]) -> Array:
    listed = list(rows)
    if len(set(map(np.shape, listed))) > 1:
        raise UserError(
            f"The metric {metric.name} gave rows of different lengths. If a line's counts depend "
            "on the other lines, give its Metric needs_all_lines=True."
        )
    return np.array(listed, dtype=float)

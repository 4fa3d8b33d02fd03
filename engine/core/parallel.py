"""Runs pieces of work on all cores, and stops when cancelled."""

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from engine.core.errors import AnalysisError
from engine.core.progress import CANCEL_CHECK, SILENT, Progress

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.05
_BLOCK_CELLS = 650_000
_FEWEST_BLOCK_ROWS, _ROWS_WORTH_A_THREAD, _MOST_BLOCK_ROWS = 256, 4_096, 65_536


def core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def row_blocks(row_count: int, most_rows: int) -> list[slice]:
    """Slices of nearly equal size that cover the rows."""
    count = -(-row_count // most_rows)
    return [slice(row_count * k // count, row_count * (k + 1) // count) for k in range(count)]


def map_threads(
    work: Callable[[Item], Outcome],
    items: Sequence[Item],
    progress: Progress = SILENT,
    threads: int | None = None,
) -> list[Outcome]:
    """`work` of each item, in order. A cancel waits for running items, so keep each one short."""
    threads = min(threads or core_count(), len(items))
    outcomes: list[Outcome] = []
    progress(0.0)
    pool = ThreadPoolExecutor(max(threads, 1), "", CANCEL_CHECK.set, (CANCEL_CHECK.get(),))
    try:
        for outcome in pool.map(work, items) if threads > 1 else map(work, items):
            outcomes.append(outcome)
            progress(len(outcomes) / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return outcomes


def map_row_blocks(
    work: Callable[[slice], Outcome], row_count: int, width: int, progress: Progress = SILENT
) -> list[Outcome]:
    """`work` of blocks of rows that are small enough for the cache, and enough for every core."""
    each_core = max(-(-row_count // core_count()), _ROWS_WORTH_A_THREAD)
    most = min(max(min(_BLOCK_CELLS // width, each_core), _FEWEST_BLOCK_ROWS), _MOST_BLOCK_ROWS)
    return map_threads(work, row_blocks(row_count, most), progress)


def call_in_process(
    work: Callable[..., Outcome], *arguments: object, progress: Progress = SILENT
) -> Outcome:
    """Run a library call that cannot be interrupted in a process that a cancel ends.

    `work` is a module-level function. Its first argument is a `Progress` that reports back here.
    """
    context = multiprocessing.get_context("spawn")  # Forking a threaded process can deadlock.
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    theirs.close()
    # Sending blocks until the child has started and reads, which must not delay a cancel.
    sender = ThreadPoolExecutor(1)
    sender.submit(ours.send, (work, arguments))
    done = 0.0
    try:
        while True:
            progress(done)
            if not ours.poll(_POLL_SECONDS):
                continue
            kind, value = ours.recv()
            if kind == "outcome":
                return value
            if kind == "error":
                raise value
            done = value
    except (EOFError, ConnectionError):
        raise AnalysisError("The calculation stopped early, perhaps for lack of memory.") from None
    finally:
        process.kill()
        process.join()
        sender.shutdown()
        ours.close()


def _serve(parent: "Connection[Any, Any]") -> None:
    work, arguments = parent.recv()
    progress = Progress(lambda step, done: parent.send(("progress", done)))
    try:
        parent.send(("outcome", work(progress, *arguments)))
    except Exception as error:
        parent.send(("error", error))

"""Timing contenders side by side.

A benchmark is a function of `Datasets` that yields `Comparison`s, listed by name in its module's
`BENCHMARKS`. Each benchmark runs in a process of its own, with nothing else running.
"""

import ctypes
import gc
import math
import os
import signal
import statistics
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import psutil
from threadpoolctl import threadpool_limits

from sparseauc.data.holdout import holdout
from sparseauc.experiments.datasets.prepared import read_prepared


class Unavailable(Exception):
    """A benchmark's data or peer is missing."""


@dataclass(frozen=True)
class Datasets:
    """The prepared datasets that a benchmark may ask for, by catalogue name."""

    paths: Mapping[str, str]

    def split(self, name: str, seed: int = 0) -> tuple[Any, Any, Any, Any]:
        """Unscaled X_train, y_train, X_test, y_test, with boolean labels."""
        if name not in self.paths:
            raise Unavailable(f"{name} is unavailable")
        data = read_prepared(self.paths[name])
        train, test = holdout(data.positive, 0.2, seed)
        return data.X[train], data.positive[train], data.X[test], data.positive[test]


def cpu_seconds() -> float:
    """CPU time of this thread and of finished child processes, which other work disturbs least."""
    times = os.times()
    return time.thread_time() + times.children_user + times.children_system


@dataclass(frozen=True)
class Contender:
    """Work to time. `auc` turns the work's result into a test AUC, off the clock."""

    name: str
    work: Callable[[], Any]
    auc: Callable[[Any], float] | None = None
    repeats: int = 5
    threads: int = 1  # of BLAS and OpenMP
    target: float | None = None  # for a peer: the least wanted ratio of its time to ours
    warm_up: bool = True  # False for a slow peer that compiles nothing
    clock: Callable[[], float] = cpu_seconds  # work on several threads needs the wall clock
    n_bytes: int | None = None  # that the work reads from memory
    stages: Mapping[str, Callable[..., Any]] | None = None  # functions to profile, by their labels


@dataclass(frozen=True)
class Comparison:
    """Our contender beside its peers. `seconds_allowed` is a target that needs no peer."""

    title: str
    ours: Contender
    peers: list[Contender] = field(default_factory=list)
    seconds_allowed: float | None = None


def _watched(contender: Contender) -> tuple[Any, float, float]:
    """The result, the seconds, and the peak growth of resident memory in MB (sampled)."""
    process, done = psutil.Process(), threading.Event()
    gc.collect()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)  # or memory that an earlier run freed would be reused unseen
    readings = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            readings.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        started = contender.clock()
        result = contender.work()
        seconds = contender.clock() - started
        readings.append(process.memory_info().rss)
    finally:
        done.set()
        watcher.join()
    return result, seconds, (max(readings) - readings[0]) / 1e6


def stage_shares(work: Callable[[], Any], stages: Mapping[str, Callable[..., Any]]) -> str:
    """The share of a second's work spent inside each stage. Sampling slows no small call."""
    labels = {function.__code__: label for label, function in stages.items()}
    seconds: dict[str, float] = defaultdict(float)
    started = last = time.process_time()

    def sample(number: int, frame: FrameType | None) -> None:
        nonlocal last
        while frame and frame.f_code not in labels:
            frame = frame.f_back
        before, last = last, time.process_time()
        seconds[labels[frame.f_code] if frame else "the rest"] += last - before

    previous = signal.signal(signal.SIGPROF, sample)
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        while time.process_time() < started + 1:
            work()
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    ranked = sorted(seconds.items(), key=lambda item: -item[1])
    return ", ".join(f"{label} {part / (last - started):.0%}" for label, part in ranked)


class _Timing:
    """One contender's calls. The first call's excess over the median is mostly compilation."""

    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        with threadpool_limits(contender.threads):
            result, self.first, self.peak = _watched(contender)
            if contender.warm_up:
                self.peak = _watched(contender)[2]  # without the compiler's memory
        self.auc = contender.auc(result) if contender.auc else math.nan
        self.times = [] if contender.warm_up else [self.first]

    def repeat(self) -> None:
        with threadpool_limits(self.contender.threads):
            started = self.contender.clock()
            self.contender.work()
            self.times.append(self.contender.clock() - started)

    def summary(self) -> dict[str, Any]:
        contender, seconds = self.contender, statistics.median(self.times)
        with threadpool_limits(contender.threads):
            note = stage_shares(contender.work, contender.stages) if contender.stages else None
        return {
            "seconds": seconds,
            "auc": self.auc,
            "peak_mb": self.peak,
            "compile_seconds": max(0.0, self.first - seconds),
            "threads": contender.threads,
            "gb_per_second": (contender.n_bytes or math.nan) / seconds / 1e9,
            "note": note,
        }


def measure(contenders: list[Contender]) -> list[dict[str, Any]]:
    """Median times. The contenders take turns, so that the machine's slow spells hit them all."""
    timings = [_Timing(contender) for contender in contenders]
    while due := [t for t in timings if len(t.times) < t.contender.repeats]:
        for timing in due:
            timing.repeat()
    return [timing.summary() for timing in timings]


def rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    """A row per peer; `ratio` is the peer's time over ours."""
    ours, *others = measure([comparison.ours, *comparison.peers])
    head = {"work": comparison.title, "ours": comparison.ours.name, **ours}
    if allowed := comparison.seconds_allowed:
        ratio = allowed / ours["seconds"]
        yield head | {
            "peer": f"{allowed:g} s allowed",
            "ratio": ratio,
            "target": 1.0,
            "met": ratio >= 1,
        }
    for peer, theirs in zip(comparison.peers, others, strict=True):
        ratio = theirs["seconds"] / ours["seconds"]
        verdict = {
            "ratio": ratio,
            "target": peer.target,
            "met": None if peer.target is None else ratio >= peer.target,
        }
        yield (
            head
            | {"peer": peer.name}
            | {f"peer_{key}": value for key, value in theirs.items()}
            | verdict
        )

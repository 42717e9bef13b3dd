"""Times engines side by side, taking turns so that the machine's moods fall on all alike."""

import ctypes
import math
import time
from pathlib import Path

import numpy as np

from engine import SOURCES, Engine, EngineError, build_library

SAMPLE_SECONDS = 200e-6  # long beside a reading of the clock, short beside a time slice
TURN_SECONDS = 0.03
PERCENTILE = 10  # noise only ever adds time
MAX_ARGUMENTS = 8


def as_word(argument) -> int:
    if isinstance(argument, ctypes.Array):
        return ctypes.addressof(argument)
    return argument.value or 0


def wait_for_idle_workers() -> None:
    """Thread pools spin after a call, which would take cores from the next engine."""
    nap = 0.005
    for _ in range(200):
        before = time.process_time()
        time.sleep(nap)
        if time.process_time() - before < nap / 10:
            return


class Stopwatch:
    def __init__(self, scratch: Path, threads: int):
        self.threads = threads
        self.library = build_library(scratch / "stopwatch.so", SOURCES / "stopwatch.c")
        self.library.time_calls.restype = ctypes.c_double

    def run(self, engine: Engine, calls: int = 1) -> float:
        """The mean seconds of so many calls."""
        words = (ctypes.c_size_t * MAX_ARGUMENTS)(*map(as_word, engine.arguments))
        seconds = self.library.time_calls(engine.function, words, calls)
        if seconds < 0:
            raise EngineError("a call returned an error")
        return seconds

    def take_turn(self, engine: Engine) -> list[float]:
        if self.threads > 1:
            wait_for_idle_workers()
        # Calls that do not count bring the weights back into the caches and wake the workers.
        calls = 1
        if self.run(engine) < TURN_SECONDS:
            calls = math.ceil(SAMPLE_SECONDS / self.run(engine, 2))
        samples = [self.run(engine, calls)]
        while math.fsum(samples) * calls < TURN_SECONDS:
            samples.append(self.run(engine, calls))
        return samples

    def race(self, engines: list[Engine], rounds: int) -> list[float]:
        """Each engine's seconds for one call."""
        samples = [[] for _ in engines]
        for _ in range(rounds):
            for engine, times in zip(engines, samples, strict=True):
                times += self.take_turn(engine)
        return [float(np.percentile(times, PERCENTILE)) for times in samples]

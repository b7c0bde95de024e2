"""Clocks for a call, a command and an R peer. Rscript, with the peers, must be on the PATH."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HONESTFIT = Path(sys.executable).with_name("honestfit")
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def seconds(call, runs=5, patience=3):
    """The median of several runs, or of fewer once `patience` seconds have gone. Warm up first."""
    times = []
    while len(times) < runs and sum(times) < patience:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def command(*arguments, environment=None):
    """A whole command's seconds and its largest process's peak megabytes."""
    line = [sys.executable, "-c", MEASURE, HONESTFIT, *map(str, arguments)]
    return tuple(map(float, subprocess.check_output(line, env=environment).split()))


def in_r(peer, frame, formula, resamples):
    """The seconds of a peer in peers.R, after a warm-up, from a frame in memory."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        frame.to_csv(file.name, index=False)
        script = Path(__file__).with_name("peers.R")
        return float(subprocess.check_output(["Rscript", script, peer, file.name, formula, str(resamples)]))

"""The verdicts against a CPU's baseline, on scripted samples and a scripted clock."""

from itertools import chain, repeat
from types import SimpleNamespace

import pytest

from blasgate.backends.probes import Probe
from blasgate.timing import decision, persistence
from blasgate.timing.baselines import Run, Stored
from blasgate.timing.comparison import Comparison
from blasgate.timing.stopwatch import Profile
from blasgate_golden.case import parse_case

GEMM, THIN = "gemm/s/m=1024,n=1024,k=1024", "gemm/s/m=32,n=4096,k=1024"
CPU = SimpleNamespace(kind="cpu", cache_bytes=32 << 20)


def run(own=1.0, reference=1.0, latency=1.0):
    return Run([1000 * own] * 8, [400 * reference] * 8, 100 * latency)


class Scripted:
    """The first case gives these runs and then repeats the last; all others are unchanged."""

    device, interference = CPU, SimpleNamespace(wait_for=lambda then: None)

    def __init__(self, subject, runs):
        self.subject, self.runs, self.now = subject, chain(runs, repeat(runs[-1])), 0.0
        self.set_up = self.warm_up = lambda comparison: True

    def sleep(self, seconds):
        self.now += seconds

    def restart(self):
        self.sleep(0.5)

    def visit(self, comparisons, stage, step):
        list(map(step, comparisons))

    def run(self, comparison, enough):
        return next(self.runs) if comparison is self.subject else run()


@pytest.mark.parametrize(
    ("case", "cases", "runs", "verdict", "note"),
    [
        (GEMM, 1, [run(1.2)], "slower", ""),
        (GEMM, 385, [run(1.2)], "slower", ""),
        (GEMM, 1, [run(1.2)] * 5 + [run()], "same", ""),
        (GEMM, 385, [run(1.2)] * 12 + [run()], "same", ""),
        (GEMM, 1, [run(1.3, latency=1.2)] * 9 + [run()], "same", ""),
        (GEMM, 1, [run(1.3, latency=1.2)], "inconclusive", "more disturbed"),
        (GEMM, 1, [run(3, latency=1.2)], "slower", ""),
        (GEMM, 1, [run(1.2 * 1.6, reference=2), run(1.2)], "slower", ""),
        (GEMM, 1, [run(2, reference=2)], "inconclusive", "calibration takes 2.00x"),
        (GEMM, 1, [run(27, reference=3, latency=3)], "slower", ""),
        (GEMM, 1, [run(9, reference=1 / 3, latency=1 / 3)], "slower", ""),
        (GEMM, 1, [run(1, reference=1 / 9)], "inconclusive", "calibration takes 0.11x"),
        (GEMM, 1, [run(1.1, reference=1.1)], "same", ""),
        (THIN, 1, [run(1.2)], "inconclusive", "use --against"),
        (THIN, 1, [run(1.5)], "slower", ""),
    ],
)
def test_verdicts(monkeypatch, case, cases, runs, verdict, note):
    stored = Stored("driver", Probe.COMPUTE, Profile(), [run()] * 4)
    comparisons = [Comparison(parse_case(case), stored=stored) for _ in range(cases)]
    sampler = Scripted(comparisons[0], runs)
    clock = SimpleNamespace(monotonic=lambda: sampler.now, sleep=sampler.sleep)
    for module in (decision, persistence):
        monkeypatch.setattr(module, "time", clock)
    decision.judge(sampler, comparisons)
    assert comparisons[0].verdict == verdict and note in comparisons[0].note

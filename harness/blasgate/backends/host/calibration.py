"""Fixed work in numpy, which shows how fast the processor is now."""

from functools import cache, partial

import numpy as np

from blasgate.backends.probes import Launcher, Probe, streamed_bytes
from blasgate.model.device import Device

_SIDE, _TINY_CALLS = 384, 16


class HostCalibration:
    def __init__(self, device: Device) -> None:
        self._device = device
        self.launcher = cache(self._launcher)

    def _launcher(self, probe: Probe) -> Launcher:
        if probe is Probe.LAUNCH:
            tiny = np.ones(_TINY_CALLS)
            return Launcher(lambda: [np.negative(tiny, tiny) for _ in range(_TINY_CALLS)])
        if probe in (Probe.CACHE, Probe.MEMORY, Probe.FLUSH):
            words = np.ones(streamed_bytes(probe, self._device) // 8, np.uint64)
            return Launcher(partial(np.bitwise_or.reduce, words), words.nbytes)
        factor = np.sin(np.arange(_SIDE**2, dtype=np.float32)).reshape(_SIDE, _SIDE)
        product = partial(np.matmul, factor, factor.copy(), out=np.empty_like(factor))
        return Launcher(product, 2 * _SIDE**3)

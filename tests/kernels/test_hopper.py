"""The editing of a binary for Hopper's instructions, and what happens where that fails."""

import numpy as np
import pytest

from blasgate.backends.opencl.defines import defines_of
from blasgate_kernels import Blas, hopper
from blasgate_params.identity import Limits

PTX = """.version 9.0
.target sm_90, texmode_independent
.shared .align 1024 .b8 gemm_wgmma_$_pool[16384];
// hopper: wgmma.fence.sync.aligned;
\0"""


def test_the_target_the_pool_and_the_instructions_are_put_right():
    text = hopper.edited(PTX, pool_bytes=200000, header="#define NT 256\n")
    assert ".target sm_90a, texmode" in text and "pool[200000];" in text
    assert "\nwgmma.fence.sync.aligned;" in text and "\0" not in text
    assert defines_of(text, options="") == {"NT": 256}


@pytest.mark.parametrize(
    ("old", "new"), [("9.0", "8.5"), ("sm_90", "sm_100"), ("pool", "other"), ("// hopper:", "//")]
)
def test_another_binary_is_refused(old, new):
    with pytest.raises(hopper.NotBuilt):
        hopper.edited(PTX.replace(old, new), pool_bytes=1, header="")


def test_another_kernel_takes_over_where_it_does_not_build(queue, put, monkeypatch):
    limits = Limits.of(queue.device)._replace(has_wgmma=True)
    monkeypatch.setattr(Limits, "of", lambda device: limits)
    blas, a = Blas(queue), np.arange(64 * 64).reshape(64, 64) % 3
    assert blas.limits.has_wgmma
    result = blas.matmul(put(a, np.float16), put(a, np.float16))
    assert np.array_equal(result.get(), a @ a) and not blas.limits.has_wgmma

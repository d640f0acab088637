"""OpenCL devices. No other code of the harness imports pyopencl, adapters aside."""

"""Works around PoCL's faults."""

from blasgate_params.identity import OpenCLDevice


def build_options(device: OpenCLDevice) -> list[str]:
    return ["-DPOCL_5"] if "PoCL 5." in device.platform.version else []

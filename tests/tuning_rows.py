"""Small tuning files for the builtin library, made up for the tests."""

from collections import namedtuple
from pathlib import Path

import blasgate

FOLDER = Path("kernels/blasgate_kernels/tuning")
Who = namedtuple("Who", "type vendor architecture name", defaults=[""] * 4)
TRANSPOSE = "TILE = 8, LANES = 2, LINES = 2"


def add_row(device, family, values, folder=FOLDER, precisions="s", limits=""):
    head = "".join(f'{key} = "{value}"\n' for key, value in device._asdict().items() if value)
    row = (
        f'[[row]]\nfamily = "{family}"\nprecisions = "{precisions}"\nparameters = {{ {values} }}\n'
    )
    Path(folder).mkdir(parents=True, exist_ok=True)
    path = Path(folder, f"{device.name or 'own'}.toml")
    path.write_text(f"version = 1\n[device]\n{head}{limits}{row}")
    return path


def card(name="Card"):
    return Who("gpu", "Maker", "V1", name)


def vector(wgs=4, wpt=2):
    return f"WGS = {wgs}, WPT = {wpt}, VW = 4, ALIGN = 1"


def gate(*sides, **flags):
    return blasgate.gate(*sides or ["HEAD"], **{"device": "cpu"} | flags)

"""Rewrites the dispatch tables and the stored outputs: `python golden/regenerate.py`."""

import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from random import Random

import numpy as np

from blasgate.cases.factors import factors, general_scalars
from blasgate.cases.grid import grid
from blasgate.engine.subject import Subject
from blasgate.libraries.interface import Library
from blasgate.model.launch import listing
from blasgate_golden.case import Case, format_overrides, parse_overrides
from blasgate_golden.catalogue import ROUTINES
from blasgate_golden.contract import NETLIB
from blasgate_golden.data import Inputs
from blasgate_golden.dispatch.trace import Parameters
from blasgate_golden.judge import expected_outputs
from blasgate_golden.precisions import PRECISIONS
from blasgate_golden.routine import DataKind, Routine
from blasgate_golden.storage import placements
from blasgate_kernels import database
from blasgate_params.identity import Identity

FOLDER = Path(__file__).parent
SIZES = {1: (100, 1 << 20, (1 << 20) + 1), 2: (24, 4096, 4095), 3: (24, 2048, 2047)}
# Any valid parameters would do: the tables are there to show the rules.
CLBLAST = [
    *("Xaxpy:VW=2,WGS=128,WPT=1", "Xdot:WGS1=128,WGS2=32", "Xgemv:WGS1=128,WPT1=1"),
    *("XgemvFast:VW2=1,WGS2=64,WPT2=1", "XgemvFastRot:VW3=8,WGS3=32,WPT3=32"),
    *("Xger:WGS1=32,WGS2=4,WPT=2", "Copy:COPY_DIMX=32,COPY_DIMY=8,COPY_VW=4,COPY_WPT=4"),
    *("Transpose:TRA_DIM=8,TRA_WPT=4", "Xgemm:GEMMK=0,KREG=1,KWG=32,MWG=64,NWG=64"),
    *("GemmRoutine:XGEMM_MIN_INDIRECT_SIZE=896", "TrsvRoutine:TRSV_BLOCK_SIZE=32"),
]


def _shipped(library: Library, device: Identity, letter: str) -> Parameters:
    rows = {key: database.shipped().lookup(device, key, letter) for key in library.keys}
    return {key: row.values for key, row in rows.items() if row and key != "GemmTensor"}


def _table(
    library: Library, routine: Routine, letter: str, parameters: Parameters
) -> Iterator[str]:
    names = routine.orientation
    sizes = SIZES[routine.level] if "channels" not in routine.names else (8, 64, 63)
    first = routine.operands[0].name
    yield f"## {routine.name}/{letter}\n"
    yield f"| {' | '.join([*names, f'{first} offset', *map(str, sizes)])} |"
    yield f"|{'---|' * (len(names) + 1 + len(sizes))}"
    for row in grid(routine, PRECISIONS[letter], sizes):
        cells = [str(getattr(row[0].args, name)) for name in (*names, f"{first}_off")]
        for case in row:
            trace = library.expected(case, parameters)
            assert trace
            kernels = dict.fromkeys(trace.kernels) if routine.solves else trace.kernels
            cells.append(listing(list(kernels)))
        yield f"| {' | '.join(cells)} |"
    yield ""


def dispatch_tables() -> Iterator[tuple[Path, str]]:
    builtin, clblast = Subject.named("builtin").library, Subject.named("clblast").library
    for name, library, device in (
        ("builtin-cpu", builtin, Identity("cpu")),
        ("builtin-gpu", builtin, Identity("gpu")),
        ("clblast", clblast, None),
    ):
        given = ", ".join(f"`{setting}`" for setting in format_overrides(parse_overrides(CLBLAST)))
        lines = [
            f"# Expected dispatch: {name}\n",
            "Written by `python golden/regenerate.py`. Columns give the size of every dimension. "
            "Solves list each kernel once.\n",
            f"Parameters: {f'the shipped rows for any {device.type}' if device else given}.\n",
        ]
        for routine in ROUTINES.values():
            letter = "s" if "s" in routine.precisions else "c"
            if library.has(routine.name, letter) and routine.dimensions:
                parameters = (
                    _shipped(library, device, letter) if device else parse_overrides(CLBLAST)
                )
                lines += _table(library, routine, letter, parameters)
        yield FOLDER / "dispatch" / f"{name}.md", "\n".join(lines)


def stored_outputs() -> dict[str, dict[str, list[float]]]:
    """Two small cases of each routine. Complex outputs alternate real and imaginary parts."""
    outputs = {}
    for routine, seed in product(ROUTINES.values(), (0, 1)):
        precision, random = (
            PRECISIONS[routine.precisions[-1 - seed % len(routine.precisions)]],
            Random(seed),
        )
        levels = factors(routine, precision, NETLIB)
        given = {name: random.choice(levels[name]) for name in routine.names if name in levels}
        given |= {name: 2 + turn % 2 for turn, name in enumerate(routine.dimensions)}
        given |= general_scalars(routine, precision)
        kind = DataKind.INTS if routine.solves or seed else DataKind.REALS
        case = Case(routine, precision, given | {"seed": seed, "data": kind.value})
        expected = expected_outputs(Inputs(case, kind, placements(case), NETLIB))
        outputs[case.id] = {
            name: [
                float(f"{value:.12g}")
                for value in np.ravel(values)
                .astype(complex if np.iscomplexobj(values) else float)
                .view(float)
            ]
            for name, values in expected.items()
        }
    return outputs


if __name__ == "__main__":
    for path, text in dispatch_tables():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    entries = (
        f"{json.dumps(case)}: {json.dumps(values)}" for case, values in stored_outputs().items()
    )
    (FOLDER / "outputs.json").write_text("{\n" + ",\n".join(entries) + "\n}\n", encoding="utf-8")

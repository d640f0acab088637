"""Writes what `blasgate tune` has found as files of CLBlast's tuners."""

import json
from collections.abc import Iterator, Mapping
from itertools import product

import msgspec

from blasgate.adapters.clblast.c_api import PRECISION_CODES
from blasgate.adapters.clblast.families import FAMILIES
from blasgate.adapters.clblast.stages import STAGES, arguments, standard_case
from blasgate.adapters.clblast.tuner_files import Result
from blasgate.libraries.interface import Tuned
from blasgate_params.elements import ELEMENTS
from blasgate_params.identity import Limits
from blasgate_params.values import format_values

# The importer reads no subfolders.
PARTIAL_FOLDER = "partial"


def is_whole(tuned: Tuned, limits: Limits) -> bool:
    """Whether the search is as good a voter as one of CLBlast's own.

    The importer picks each fallback among the configurations that all devices have run. So one
    that is merely untried here could not be picked for any other device either.
    """
    family, element = FAMILIES[tuned.key], ELEMENTS[tuned.precision]
    # The threshold's tuner gives penalties in place of times, and Invert's times a lone kernel.
    if list(tuned.cases) != [standard_case(tuned.key, tuned.precision)]:
        return False
    timed = (values for values, _ in tuned.seconds)
    judged = set(map(format_values, (*timed, *tuned.unproved, *tuned.faulty)))
    every = (
        dict(zip(family.space, values, strict=True)) for values in product(*family.space.values())
    )
    return all(
        format_values(values) in judged or family.violations(values, element, limits)
        for values in every
    )


def written_files(tuned: Tuned, facts: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The name and the text of each file for a tuned family."""
    stage, code = STAGES[tuned.key], PRECISION_CODES[tuned.precision]
    suffix = "_2" if tuned.key in ("Xgemm", "XgemmDirect") else ""
    parts = [(stage.stem + suffix, stage.kernel, list(tuned.winner))]
    if tuned.key == "Xdot":
        parts = [("xdot_1", "Xdot", ["WGS1"]), ("xdot_2", "XdotEpilogue", ["WGS2"])]
    # The winner comes first, since the importer takes the first of equal times. Those that
    # looked faster than it, and did not prove so, are listed as its equals.
    ranked = sorted(tuned.seconds, key=lambda pair: (pair[0] != tuned.winner, pair[1]))
    ranked[1:1] = [(values, ranked[0][1]) for values in tuned.unproved]
    for stem, kernel, names in parts:
        results = [
            Result(
                kernel,
                max(round(1e3 * seconds, 3), 0.001),
                dict(sorted({**{n: values[n] for n in names}, "PRECISION": code}.items())),
            )
            for values, seconds in ranked
            if all(values[n] == value for n, value in tuned.winner.items() if n not in names)
        ]
        head = {"kernel_family": stem, "precision": str(code), "best_kernel": kernel}
        head |= {
            "best_time": f"{results[0].time:.2f}",
            "best_parameters": format_values(results[0].parameters),
        }
        document = {
            **head,
            **arguments(tuned.key, tuned.precision, tuned.cases[0]),
            **facts,
            "results": msgspec.to_builtins(results),
        }
        name = "routine_xtrsv" if stem == "trsv_routine" else stem
        yield f"clblast_{name}_{code}.json", json.dumps(document, indent=2) + "\n"

"""All that an adapter needs to import. docs/adding-a-library.md has examples."""

from blasgate.libraries.library import (
    Call,
    Connection,
    KernelSet,
    Library,
    Path,
    Refused,
    Support,
    Tracer,
    Tunable,
)
from blasgate.libraries.store import Store, Tuned
from blasgate.libraries.trials import Trials
from blasgate.libraries.tuned import TunedConnection, TunedLibrary
from blasgate.model.device import Device
from blasgate_golden.case import Case
from blasgate_golden.contract import Contract
from blasgate_golden.dispatch.trace import Parameters, Trace
from blasgate_golden.usage import Usage
from blasgate_params.family import Family

__all__ = [
    "Call",
    "Case",
    "Connection",
    "Contract",
    "Device",
    "Family",
    "KernelSet",
    "Library",
    "Parameters",
    "Path",
    "Refused",
    "Store",
    "Support",
    "Trace",
    "Tracer",
    "Trials",
    "Tunable",
    "Tuned",
    "TunedConnection",
    "TunedLibrary",
    "Usage",
]

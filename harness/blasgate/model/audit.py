"""What an audit finds out: of each set of parameters, and of the causes that sets share."""

import msgspec


class Exposure(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where one device meets a fault, under its own rows and thresholds."""

    device: str
    routine: str
    precision: str
    case: str  # the smallest call that is known to get there, without overrides
    sizes: str  # of that call, or of the square from which a threshold lets calls through
    threshold: int = 0  # that square's side


class Fault(msgspec.Struct, frozen=True, kw_only=True):
    """How a set fails in one routine."""

    routine: str
    symptoms: list[str]
    message: str
    case: str
    replay: str
    exposures: list[Exposure] = []


class AuditedSet(msgspec.Struct, kw_only=True):
    family: str
    precision: str
    values: dict[str, int]
    needs: tuple[int, int]  # the size of its work-group, and its bytes of local memory
    rows: list[str]  # the places that have it
    devices: list[str]  # that get it, by a row of their own or a fallback
    routines: list[str] = []  # in which it was judged
    is_judged: bool = False  # in all that were wanted
    faults: list[Fault] = []

    @property
    def is_safe(self) -> bool:
        return self.is_judged and not self.faults


class FaultyRow(msgspec.Struct, frozen=True, kw_only=True):
    precision: str
    values: dict[str, int]
    rows: list[str]
    devices: list[str]
    safe: dict[str, int] | None  # the nearest set that has passed this audit


class Cause(msgspec.Struct, frozen=True, kw_only=True):
    """Sets that fail alike."""

    family: str  # none, if other rows fail in the same way
    routines: list[str]
    symptoms: list[str]
    message: str
    replay: str
    condition: list[str] = []  # all of these hold for its sets, and for none that has passed
    sets: list[FaultyRow] = []
    exposures: list[Exposure] = []

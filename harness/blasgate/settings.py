"""What a run is asked to do: flags over `[tool.blasgate]` of pyproject.toml over defaults."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from blasgate.errors import BlasgateError
from blasgate.files import read_toml
from blasgate_golden.case import Case, CaseError, parse_case, parse_overrides
from blasgate_golden.catalogue import ALIASES, ROUTINES
from blasgate_golden.precisions import PRECISIONS

T = TypeVar("T")
TIERS = ("quick", "default", "full")
_Seconds = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
_PATHS = ("known", "baselines", "database", "output", "repo", "json", "junit", "html", "markdown")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    library: str = "builtin"
    database: str = ""
    device: str = ""
    routine: str = ""
    precision: str = ""
    set: tuple[str, ...] = ()
    case: tuple[str, ...] = ()
    tier: str = "default"
    known: str = ""
    shard: str = ""
    jobs: Annotated[int, msgspec.Meta(ge=0, le=1024)] = 0
    timeout: _Seconds = 120.0
    baselines: str = "golden/baselines"
    require_baseline: bool = False
    save: bool = False
    against: str = ""
    against_set: tuple[str, ...] = ()
    shape: tuple[str, ...] = ()
    family: str = ""
    output: str = ""
    repo: str = "."
    static: bool = False
    budget: _Seconds | None = None
    json: str = ""
    junit: str = ""
    html: str = ""
    markdown: str = ""

    @property
    def routines(self) -> list[str]:
        names = [ALIASES.get(name, name) for name in _listed(self.routine)]
        for name in names:
            if name not in ROUTINES:
                near = get_close_matches(name, ROUTINES, 1)
                hint = f"; did you mean {near[0]}?" if near else ""
                raise BlasgateError(f"there is no routine {name!r}{hint}")
        return list(dict.fromkeys(names or ROUTINES))

    @property
    def precisions(self) -> str:
        letters = _listed(self.precision)
        if unknown := [letter for letter in letters if letter not in PRECISIONS]:
            raise BlasgateError(f"there is no precision {unknown[0]!r}; they are h, s, d, c and z")
        return "".join(dict.fromkeys(letters or PRECISIONS))

    @property
    def overrides(self) -> dict[str, dict[str, int]]:
        return parsed("--set", parse_overrides, list(self.set))

    @property
    def cases(self) -> list[Case]:
        return [parsed("--case", parse_case, text) for text in self.case]

    @property
    def share(self) -> tuple[int, int]:
        """This shard, counted from 0, and how many there are."""
        given = re.fullmatch(r"(\d{1,6})/(\d{1,6})", self.shard.strip() or "1/1", re.ASCII)
        if not given or not 1 <= int(given[1]) <= int(given[2]):
            raise BlasgateError(f"--shard must be I/N with I from 1 to N, not {self.shard!r}")
        return int(given[1]) - 1, int(given[2])

    @property
    def shards(self) -> list[str]:
        """For the report: this shard, if the run is one."""
        return [f"{self.share[0] + 1}/{self.share[1]}"] if self.shard else []


def parsed(flag: str, parse: Callable[..., T], *text: Any) -> T:
    try:
        return parse(*text)
    except CaseError as error:
        raise BlasgateError(f"{flag}: {error}") from None


def _listed(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()


class _Tools(msgspec.Struct):
    blasgate: dict[str, Any] = {}


class _Project(msgspec.Struct):
    tool: _Tools = msgspec.field(default_factory=_Tools)


def _converted(source: str, values: dict[str, Any]) -> dict[str, Any]:
    plain = {}
    for key, value in values.items():
        name = key.lower().replace("-", "_")
        if name in ("routine", "precision", "device", "family") and isinstance(
            value, list | tuple | int
        ):
            value = str(value) if isinstance(value, int) else ",".join(map(str, value))
        elif name in ("set", "case", "against_set", "shape") and isinstance(value, str):
            value = [value]
        elif name == "tier" and str(value).strip().lower() not in TIERS:
            raise BlasgateError(f"{source}: tier must be quick, default or full, not {value!r}")
        elif name == "tier":
            value = value.strip().lower()
        plain[name] = str(value) if isinstance(value, Path) else value
    try:
        checked = msgspec.convert(plain, Settings, strict=False)
    except msgspec.ValidationError as error:
        raise BlasgateError(f"{source}: {error}") from None
    return {name: getattr(checked, name) for name in plain}


def _project_defaults() -> dict[str, Any]:
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (path := folder / "pyproject.toml").is_file():
            values = _converted(f"{path} [tool.blasgate]", read_toml(path, _Project).tool.blasgate)
            library = ("library",) if "/" in values.get("library", "") else ()
            paths = {
                key: str(folder / values[key]) for key in (*_PATHS, *library) if values.get(key)
            }
            return values | paths
    return {}


def load_settings(**given: Any) -> Settings:
    flags = {name: value for name, value in given.items() if value is not None and value != ()}
    return Settings(**(_project_defaults() | _converted("arguments", flags)))

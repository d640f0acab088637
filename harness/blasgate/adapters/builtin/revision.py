"""The adapter for `git:REVISION`: the builtin library as it was, through its public API alone."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from blasgate.adapters.builtin import calls
from blasgate.errors import BlasgateError, describe_unexpected
from blasgate.libraries.interface import Call, Connection, Library, Tracer
from blasgate_golden.catalogue import ROUTINES


class _Connection(Connection):
    def __init__(self, package: Any, blas: Any) -> None:
        self._package, self._blas = package, blas

    def bind(self, call: Call) -> Callable[[], object]:
        return calls.bound(self._package, self._blas, call)


class Revision(Library):
    """Its families and its dispatch may differ from today's, so it states none."""

    name, contract = "builtin", calls.CONTRACT

    def __init__(self, location: str) -> None:
        """`location` is a folder that `engine.revisions` has made."""
        self._tree = Path(location).name
        if location not in sys.path:
            sys.path.append(location)
        try:
            self._package = import_module(f"blasgate_kernels_{self._tree}")
        except Exception as error:
            cause = describe_unexpected(error)
            raise BlasgateError(f"that revision of the library cannot be loaded: {cause}") from None
        self.refusals = (self._package.BlasError,)

    def has(self, routine: str, precision: str) -> bool:
        return hasattr(self._package.Blas, routine) and precision in ROUTINES[routine].precisions

    def connect(self, tracer: Tracer) -> Connection:
        return _Connection(self._package, self._package.Blas(tracer.queue))

    def fingerprint(self) -> bytes:
        return self._tree.encode()

    def version(self) -> str:
        return f"of tree {self._tree[:8]}"

"""The pytest entry point. Every pytest run loads it, so it imports little until it is wanted."""

from pathlib import Path
from typing import Any

import pytest

from blasgate.commands.flags import CheckOptions, flags_of

_FOLDER = Path(__file__).resolve().parent
_PREFIX = "--blasgate-"
_FLAGS = [flag for flag in flags_of(CheckOptions) if flag.name != "jobs"]  # which is xdist's -n
_NOT_JUDGED = 2


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("blasgate", "blasgate's checks (pytest --pyargs blasgate.suite)")
    for flag in _FLAGS:
        kind: dict[str, Any] = {"action": "store_true", "default": None}
        if flag.metavar:
            kind = {"action": "append" if flag.repeats else "store", "metavar": flag.metavar}
        group.addoption(_PREFIX + flag.spelling, help=flag.help, **kind)


def _is_suite(argument: str) -> bool:
    target = argument.partition("::")[0]
    is_module = target == "blasgate" or target.startswith("blasgate.suite")
    return is_module or Path(target).resolve().is_relative_to(_FOLDER)


def pytest_configure(config: pytest.Config) -> None:
    if any(map(_is_suite, config.args)):
        from blasgate.suite.controller import attach

        attach(config, {flag.name: config.getoption(f"blasgate_{flag.name}") for flag in _FLAGS})


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    has_flags = any(str(word).startswith(_PREFIX) for word in config.invocation_params.args)
    if has_flags and not any(map(_is_suite, config.args)):
        pytest.exit("blasgate's flags need `--pyargs blasgate.suite`", _NOT_JUDGED)

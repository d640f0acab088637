"""The pytest entry point. Every pytest run loads it, so it imports nothing until it is wanted."""

from pathlib import Path

import pytest

NAME = "blasgate-session"
_FOLDER = Path(__file__).resolve().parent
_REPEATED = ("set", "case")
FLAGS = (
    *("library", "database", "device", "routine", "precision", *_REPEATED),
    *("tier", "known", "shard", "timeout", "json", "junit", "html", "markdown"),
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("blasgate", "blasgate's checks (pytest --pyargs blasgate.suite)")
    for flag in FLAGS:
        action = "append" if flag in _REPEATED else "store"
        group.addoption(f"--blasgate-{flag}", action=action, help=f"as `blasgate check --{flag}`")


def _is_suite(argument: str) -> bool:
    target = argument.partition("::")[0]
    return target.startswith("blasgate.suite") or Path(target).resolve().is_relative_to(_FOLDER)


def pytest_configure(config: pytest.Config) -> None:
    if any(map(_is_suite, config.args)) and not config.pluginmanager.has_plugin(NAME):
        from blasgate.suite.session import attach

        attach(config)

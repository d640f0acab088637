"""Flags, which mean the same in every command that has them."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

_FLAGS: dict[str, tuple[str, str]] = {
    "library": ("NAME", "builtin (the default), clblast, or the path of a CLBlast build."),
    "database": ("DIR", "Your own tuning database for the builtin library."),
    "device": ("DEVICE", "cpu, gpu, an index or part of a name. Default: one CPU and every GPU."),
    "routine": ("NAMES", "Such as gemv,gemm. Default: all."),
    "precision": ("LETTERS", "Of h,s,d,c,z."),
    "set": ("FAMILY:NAME=VALUE,...", "Override parameters; the others keep their value."),
    "case": ("ID", "Run just this case."),
    "tier": ("TIER", "quick, default or full."),
    "known": ("FILE", "Accepted failures."),
    "shard": ("I/N", "Run one of N shares of the work."),
    "jobs": ("N", "Processes that check side by side. Default: one for each core."),
    "timeout": ("SECONDS", "The limit for one call, its build included. Default: 120."),
    "baselines": ("DIR", "Where baselines are kept. Default: golden/baselines."),
    "save": ("", "Store the times as the baseline."),
    "require-baseline": ("", "Fail if a case has no baseline."),
    "against": ("LIBRARY", "Compare with this library, run side by side, and not with a baseline."),
    "against-set": ("FAMILY:NAME=VALUE,...", "Compare with these parameters, run side by side."),
    "shape": ("ID", "A case of your own to time."),
    "family": ("NAMES", "Kernel families. Default: all that the routines use."),
    "output": ("DIR", "Where results go. Default: --database, or else tuning/."),
    "repo": ("DIR", "The git repository that revisions belong to. Default: this folder."),
    "static": ("", "Run only the checks that need no device."),
    "budget": ("SECONDS", "Start no more work after this long."),
    "json": ("FILE", "Write a JSON report."),
    "junit": ("FILE", "Write a JUnit report."),
    "html": ("FILE", "Write an HTML report."),
    "markdown": ("FILE", "Write a Markdown summary."),
}
SELECTION = "library database device routine precision set case timeout"
REPORTS = "json junit html markdown"


def flags(*groups: str) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for name in reversed(" ".join(groups).split()):
            metavar, text = _FLAGS[name]
            spellings = [f"--{name}", *["-n"] * (name == "jobs")]
            repeats = name in ("set", "case", "against-set", "shape")
            kind: dict[str, Any] = {"metavar": metavar, "multiple": repeats}
            kind = kind if metavar else {"is_flag": True, "default": None}
            command = click.option(*spellings, help=text, **kind)(command)
        return command

    return decorate

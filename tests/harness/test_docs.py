"""The manual's commands and programs run. Its `console` blocks install things or take minutes."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from blasgate import check
from blasgate.adapters.clblast import c_api
from blasgate.cli.commands import blasgate
from clblast_files import tuner_file, write_xdot

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DEFECTS = ROOT / "docs/clblast-defects.md"
DEBIAN = {
    "BLIS": ("*/libblis.so.4", "0.9.0"),
    "GSL": ("*/libgslcblas.so.0", "2.7.1"),
    "NETLIB": ("*/blas/libblas.so.3", "3.11"),
}
SLOW_BLOCKS = {"adding-a-library-0", "checking-1", "dispatch-0", "timing-0"}


def block(name, code):
    marks = [pytest.mark.clblast] if "clblast" in code else []
    if name in SLOW_BLOCKS and code.startswith("blasgate"):
        marks.append(pytest.mark.nightly)
    return pytest.param(code, id=name, marks=marks)


def blocks(language):
    return [
        block(f"{page.stem}-{number}", code)
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)
        )
        if page != DEFECTS
    ]


@pytest.fixture
def project(commit):
    """All that the commands refer to, with defaults that keep them short."""
    Path("pyproject.toml").write_text(
        '[tool.blasgate]\nroutine = "axpy,dot,omatcopy"\ndevice = "cpu"\n'
    )
    write_xdot("CLBlast")
    commit("CLBlast")
    write_xdot("CLBlast", New=(64, 64))
    commit("CLBlast")
    shutil.copytree(ROOT / "kernels", "kernels", ignore=shutil.ignore_patterns("__pycache__"))
    Path(".gitignore").write_text("CLBlast")
    commit()
    with zipfile.ZipFile("results.zip", "w") as archive:
        for stage in (1, 2):
            archive.writestr(f"{stage}.json", tuner_file(stage, {64: 1.0}))


@pytest.mark.parametrize("code", blocks("sh"))
def test_commands(code, project, quiet, own_parameters, monkeypatch, capsys):
    monkeypatch.syspath_prepend(ROOT / "examples")
    for program, *arguments in map(shlex.split, code.splitlines()):
        if program == "pytest":
            subprocess.run([sys.executable, "-m", program, *arguments], check=True)
            continue
        if arguments[0] in ("bench", "check") and "--routine" not in arguments:
            arguments += [
                "--routine",
                "axpy",
                "--precision",
                "s,d" if "--shard" in arguments else "s",
            ]
        status = blasgate.main(arguments, standalone_mode=False)
        printed = capsys.readouterr().out
        # Beside other tests, a time is anyone's guess.
        assert status == 0 or (arguments[0] == "bench" and "Timings:" in printed), printed


@pytest.mark.parametrize("code", blocks("python"))
def test_programs(code, tmp_path):
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


@pytest.mark.clblast
@pytest.mark.parametrize(
    ("versions", "case"),
    re.findall(r"\*\*(.*)\*\*\n\n```sh\n.* --case (.*)", DEFECTS.read_text()),
    ids=lambda text: text[:16],
)
@pytest.mark.nightly
def test_each_defect_replays(versions, case, sound_cache):
    if "1.5.3" not in c_api.location("").resolve().name:
        pytest.skip("the installed CLBlast is not 1.5.3")
    assert check(library="clblast", device="cpu", case=case).status == ("1.5.3" in versions)


@pytest.mark.parametrize(
    ("versions", "variable", "device", "case"),
    re.findall(
        r"\*\*(.*)\*\*\n\n```console\n.* \$(BLIS|GSL|NETLIB) --device (cpu) --case (.*)",
        (ROOT / "docs/host-defects.md").read_text(),
    ),
    ids=lambda text: text[:16],
)
@pytest.mark.nightly
def test_each_defect_of_debians_host_libraries_replays(versions, variable, device, case):
    pattern, version = DEBIAN[variable]
    path = next(Path("/usr/lib").glob(pattern), None)
    if not path or "bookworm" not in Path("/etc/os-release").read_text():
        pytest.skip("it needs Debian 12's build")
    assert check(library=str(path), device=device, case=case).status == (version in versions)


@pytest.mark.clblast
def test_the_action_gates_another_repository(commit, tmp_path):
    write_xdot(".")
    commit()
    path = write_xdot(".", New=(48, 32))
    (tmp_path / "blasgate").symlink_to(sys.prefix)
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    (step,) = (each for each in steps if each.get("name") == "Run blasgate")
    given = {"LIBRARY": str(c_api.location("")), "COMMAND": "gate", "BASE": "HEAD"}
    given |= {"ARGUMENTS": "--static\n--markdown $(touch-me).md", "RUNNER_TEMP": str(tmp_path)}
    github = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md"}
    environment = os.environ | dict.fromkeys(step["env"], "") | given | github
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and f"file={path},line=11::" in done.stdout
    assert all(map(os.path.exists, ("summary.md", "blasgate-reports/gate.html", "$(touch-me).md")))


def test_no_workflow_puts_an_expression_into_a_shell():
    for path in (ROOT / "action.yml", *(ROOT / ".github").rglob("*.yml")):
        document = yaml.safe_load(path.read_text())
        jobs = document["jobs"].values() if "jobs" in document else [document["runs"]]
        assert not any("${{" in step.get("run", "") for job in jobs for step in job["steps"])
        assert "runs" in document or document["permissions"] == {"contents": "read"}


def test_an_installed_copy_is_whole(tmp_path):
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", "site", ROOT]
    subprocess.run(install, check=True)
    for package in ROOT.glob("[gkh]*/blasgate*/"):
        files = (path for path in package.rglob("*.*") if "__pycache__" not in path.parts)
        assert all(
            (tmp_path / "site" / path.relative_to(package.parent)).exists() for path in files
        )

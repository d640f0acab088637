"""`pytest --pyargs blasgate.suite`, in one process and over xdist's workers."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

AXPY_AND_DOT = ("--blasgate-routine=axpy,dot", "--blasgate-precision=s", "--blasgate-device=cpu")


@pytest.fixture
def environment(root):
    return os.environ | {"PYTHONPATH": str(root / "tests")}


@pytest.fixture
def suite(environment):
    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "--pyargs", "blasgate.suite", *arguments]
        done = subprocess.run(
            [*command, "--blasgate-json=p.json"], capture_output=True, text=True, env=environment
        )
        done.report = json.loads(Path("p.json").read_text()) if Path("p.json").exists() else None
        return done

    return run


@pytest.fixture
def servers(environment, tmp_path):
    """Starts a socket server on the loopback address for each set of variables; gives the flags."""
    with ExitStack() as stack:

        def start(*variables):
            flags = ["--dist=load"]
            for number, more in enumerate(variables):
                (folder := tmp_path / f"machine{number}").mkdir()
                command = [sys.executable, "-u", "-m", "execnet.script.socketserver", "127.0.0.1:0"]
                server = stack.enter_context(
                    subprocess.Popen(
                        command,
                        cwd=folder,
                        env=environment | more,
                        stdout=subprocess.PIPE,
                        text=True,
                    )
                )
                stack.callback(server.kill)
                port = re.search(r"'127.0.0.1', (\d+)", server.stdout.readline())[1]
                flags += ["--tx", f"socket=127.0.0.1:{port}"]
            return flags

        yield start


@pytest.mark.nightly
def test_it_runs_the_same_checks_as_the_command(suite, cli):
    done = suite("-n2", *AXPY_AND_DOT)
    direct = cli("check", "--routine=axpy,dot", "--precision=s", "--device=cpu", "--json", "c.json")
    assert done.returncode == 0, done.stdout
    assert all(done.report[key] == direct.report[key] for key in ("cells", "plan", "evidence"))


def test_a_finding_fails_its_test(suite):
    done = suite("--blasgate-library=planted:WrongElement", "--blasgate-case=axpy/s/n=9")
    assert done.returncode == 1 and "1 of 9 in y: elements 5" in done.stdout


@pytest.mark.parametrize(
    "flags",
    [
        "--blasgate-library=planted:DiesOnDot",
        "--blasgate-library=planted:RunsOutOfMemory -n2",
        "--blasgate-device=nothing -n2",
        "--blasgate-set=Gemm:KT=8",
        "-k nothing",
        "--setup-only",
    ],
)
def test_a_run_that_is_not_whole_exits_2(suite, flags):
    done = suite(*AXPY_AND_DOT, *flags.split())
    assert done.returncode == done.report["status"] == 2, done.stdout


@pytest.mark.nightly
def test_a_choice_of_tests_is_a_plan_of_its_own(suite):
    whole, part = suite(*AXPY_AND_DOT), suite(*AXPY_AND_DOT, "-k", "axpy")
    assert part.returncode == 0 and part.report["plan"] != whole.report["plan"]


@pytest.mark.nightly
def test_socket_workers_give_the_right_verdicts(suite, servers):
    flags = [*servers({}, {}), *AXPY_AND_DOT]
    done = suite(*flags)
    assert (
        done.returncode == 0 and done.report["evidence"] == suite(*AXPY_AND_DOT).report["evidence"]
    )
    flags.append("--blasgate-library=planted:WritesAnInput")
    assert suite(*flags).returncode == 1
    entry = 'reason = "r"\nroutines = "axpy"\nsymptoms = "into-an-input"'
    Path("known.toml").write_text(f"version = 1\n[[known]]\n{entry}")
    assert suite(*flags, "--blasgate-known=known.toml").returncode == 0


@pytest.mark.parametrize(
    "variables", [{"POCL_DEVICES": "none"}, {"POCL_EXTRA_BUILD_FLAGS": "-DOTHER"}]
)
@pytest.mark.nightly
def test_a_machine_without_a_device_or_with_another_build_is_no_pass(suite, servers, variables):
    done = suite(*servers({}, variables), *AXPY_AND_DOT)
    assert done.returncode == done.report["status"] == 2, done.stdout

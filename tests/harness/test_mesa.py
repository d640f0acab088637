"""Mesa's rusticl validates its handles and has a compiler of its own. It can pose as a GPU."""

import json
import shlex
from itertools import chain
from pathlib import Path

import pytest

pytestmark = pytest.mark.mesa
ON_LLVMPIPE = {"LP_CL": "1", "RUSTICL_ENABLE": "llvmpipe"}


@pytest.mark.parametrize(
    ("kind", "shard", "cases"),
    [
        ("gpu", "1/4", 900),
        pytest.param("gpu", "1/1", 4000, marks=pytest.mark.nightly),
        # PoCL runs the CPU rows all the time, so a sixth of the routines will do for those.
        pytest.param("cpu", "1/6", 700, marks=pytest.mark.nightly),
    ],
)
def test_the_builtin_rows_of_each_kind_pass(cli, kind, shard, cases):
    flags = ("--device=rusticl", "--tier=quick", "--shard", shard, "--json", "r.json")
    done = cli("check", *flags, RUSTICL_DEVICE_TYPE=kind, **ON_LLVMPIPE)
    assert done.returncode == 0 and done.report["cases"] > cases
    assert done.report["coverage"][0]["slot"] == kind


@pytest.mark.nightly
def test_the_gpu_rows_for_large_shapes_and_the_covering_sets_pass(cli):
    flags = ("--device=gpu", "--routine=gemm,gemv", "--precision=s", "--json", "r.json")
    done = cli("check", *flags, RUSTICL_DEVICE_TYPE="gpu", **ON_LLVMPIPE)
    assert done.returncode == 0 and "gemm_local" in str(done.report["coverage"][0]["reached"])
    done = cli("explain", "gemm", "--device=gpu", RUSTICL_DEVICE_TYPE="gpu", **ON_LLVMPIPE)
    assert "(gpu default)" in done.stdout


def test_a_wrong_kernel_is_seen_and_its_replay_line_works(cli):
    flags = ("--library=planted:WrongKernel", "--device=rusticl", "--case=gemv/s/m=99,n=99")
    (finding,) = cli("check", *flags, "--json", "r.json", **ON_LLVMPIPE).report["findings"]
    assert finding["symptom"] == "wrong-kernel"
    assert "rusticl" in cli(*shlex.split(finding["replay"])[1:], **ON_LLVMPIPE).stdout


@pytest.mark.parametrize(("kind", "is_included"), [("gpu", True), ("accelerator", False)])
def test_the_default_takes_only_cpus_and_gpus(cli, kind, is_included):
    done = cli("check", "--case=axpy/s/n=9", RUSTICL_DEVICE_TYPE=kind, **ON_LLVMPIPE)
    assert done.returncode == 0 and ("rusticl" in done.stdout) == is_included


@pytest.mark.parametrize("faulty", ["--library", "--against"])
def test_a_gpus_calls_are_verified_side_by_side_before_they_are_timed(cli, faulty):
    cases = [f"--case=axpy/s/n={n}" for n in range(100, 116)]
    sides = {"--library": "builtin", "--against": "builtin", faulty: "planted:WrongElement"}
    flags = (*chain(*sides.items()), "--device=gpu", "--json", "r.json")
    done = cli("bench", *cases, *flags, RUSTICL_DEVICE_TYPE="gpu", **ON_LLVMPIPE)
    assert done.returncode == (1 if faulty == "--library" else 2)
    assert all("wrong values" in timing["note"] for timing in done.report["timings"])
    assert [timing["seconds"] for timing in done.report["timings"]] == [None] * 16


@pytest.mark.nightly
def test_a_gpus_baseline_keeps_the_hosts_share_and_is_judged_with_it(cli):
    flags = (
        "--case=axpy/s/n=64,loop=unwaited",
        "--device=gpu",
        "--baselines=b",
        "--json",
        "r.json",
    )
    environment = {"RUSTICL_DEVICE_TYPE": "gpu", **ON_LLVMPIPE}
    assert cli("bench", "--save", *flags, **environment).returncode == 0
    (path,) = Path("b").glob("*.json")
    file = json.loads(path.read_text())
    (entry,) = file["cases"].values()
    assert 0 < entry["host_share"] <= 1
    assert 0.3 < cli("bench", *flags, **environment).report["timings"][0]["ratio"] < 3

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from blasgate.model.report import (
    Cell,
    Change,
    Coverage,
    Finding,
    Report,
    RowVerdict,
    Skipped,
    Timing,
    TimingVerdict,
)
from blasgate.model.symptoms import Kind
from blasgate.reports import console, github, html, junit, markdown

HOSTILE = "<script>alert(1)</script> | `x` [a](http://b) @all \x1b[2J\n::error::x ##[error] 100%"


@pytest.fixture
def report():
    finding = Finding(
        kind=Kind.WRONG_RESULT,
        routine="gemv",
        precision="s",
        device=HOSTILE,
        count=3,
        case="gemv/s/m=2",
        message=HOSTILE,
        output=(HOSTILE,),
        picture=("#.", ".."),
        file="a,b:c",
        line=4,
    )
    return Report(
        "gate",
        "builtin",
        status=1,
        devices=[HOSTILE],
        findings=[finding],
        skipped=[Skipped(HOSTILE, HOSTILE, ("gemv/h",), output=(HOSTILE,))],
        cells=[Cell("gemv", "s", HOSTILE, 9), Cell("gemv", "d", HOSTILE, 9)],
        timings=[Timing("gemm/s/m=2", HOSTILE, TimingVerdict.SLOWER, 1.5, (1.4, 1.6), 1e-3)],
        changes=[
            Change("Gemm", "s", HOSTILE, {"MR": 4}, {"MR": 1}, RowVerdict.BLOCKED, notes=[HOSTILE])
        ],
        coverage=[
            Coverage(device=HOSTILE, reached=[("gemv", "dot", "row n"), ("gemv", "axpy", "col n")])
        ],
    )


def test_text_stays_text_in_xml(report):
    suite = ElementTree.fromstring(junit.render(report)).find("testsuite")
    assert [suite.attrib[key] for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert "<script>" in suite.find("testcase/failure").attrib["message"]


def test_text_stays_text_in_markdown(report):
    page = MarkdownIt("commonmark").enable("table").render(markdown.render(report))
    assert "<script" not in page and "<a " not in page
    assert page.count("<td>") == 5 + 4 and "<td>blocked</td>" in page


def test_text_stays_text_in_logs_and_workflow_commands(report, capsys):
    (command,) = github.annotations(report)
    assert command.startswith("::error title=blasgate%3A wrong-result,file=a%2Cb%3Ac,line=4::")
    assert "\n" not in command and command.endswith("100%25")
    console.print_report(report)
    printed = capsys.readouterr().out
    assert "<script>" in printed
    assert not any(marker in printed for marker in ("\x1b", "::error", "##["))


@pytest.mark.parametrize(
    ("scheme", "background"), [("light", "255, 255, 255"), ("dark", "13, 17, 23")]
)
def test_the_page_in_a_browser(report, scheme, background):
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium or Chrome")
    Path("r.html").write_text(html.render(report))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page, requests = (
            browser.new_page(color_scheme=scheme, viewport={"width": 400, "height": 700}),
            [],
        )
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("r.html").resolve().as_uri())
        assert page.inner_text("h1") == "blasgate gate: 1 finding" and len(requests) == 1
        assert background in page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert page.locator("script").count() == 0 and "<script>" in page.inner_text(".finding")
        parts = (
            "figure rect",
            "#timings circle",
            "#changes .blocked",
            ".dispatch .good",
            ".grid .skip",
        )
        assert [page.locator(part).count() for part in parts] == [1, 1, 1, 2, 1]
        page.click(".grid a.bad")
        assert page.url.endswith("#finding-0")

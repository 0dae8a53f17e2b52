"""The examples in the docs run, and print what the docs say."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from actr_tags.cli.commands import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, capsys):
    """Python blocks share a namespace. A `text` block right after one is its output.

    A Python block whose first line is a comment with a file name is saved under it. Commands run
    if their data is `example`, and in the tutorial always.
    """
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "docs"}
    blocks = re.findall(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", text, re.M | re.S)
    runnable = ".*" if page.stem == "tutorial" else r"\w+ example.*"
    for language, code, output in blocks:
        if language == "python":
            if named := re.match(r"# (\w+\.py)\n", code):
                Path(named[1]).write_text(code)
            exec(compile(code, str(page), "exec"), names)
            printed = capsys.readouterr().out
            assert not output or printed.split() == output.split(), printed
        for command in re.findall(f"actr-tags ({runnable})", code if language == "sh" else ""):
            result = CliRunner().invoke(main, shlex.split(command, comments=True))
            assert result.exit_code == 0, (command, result.exception)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings], file

"""Every Python block and every `foldwise` command in the manual runs, in the order of its page."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot

import foldwise as fw
from foldwise.cli.app import COMMANDS, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_in(block):
    """The arguments of each command, up to any redirection or pipe."""
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("foldwise "):
            yield shlex.split(re.split(r" [>|] ", line)[0], comments=True)[1:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    pyplot.switch_backend("Agg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace, text = {"__name__": "__main__"}, page.read_text(encoding="utf-8")
    for block in re.finditer(r"^```(python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if block[1] == "python":
            # Blank lines in front make a traceback give the line of the page.
            source = "\n" * text.count("\n", 0, block.start(2)) + block[2]
            exec(compile(source, str(page), "exec"), namespace)
            continue
        for arguments in commands_in(block[2]):
            with pytest.raises(SystemExit) as stop:
                main(arguments)
            assert not stop.value.code, arguments
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_has_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in fw.__all__ if not re.search(rf"`{name}\b", text)] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_every_option(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = set(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    text = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    assert flags
    assert flags - set(re.findall(r"--[\w-]+", text)) == set()

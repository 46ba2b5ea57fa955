"""Every Python block and every `foldwise` command in the manual runs, in the order of its page.

An `output` block must be an excerpt of what the block before it printed.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from matplotlib import pyplot

import foldwise as fw
from foldwise.cli.app import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = [command.callback.__name__ for command in app.registered_commands]
NUMBER = r"\d+(?:\.\d+)?"


def commands_in(block):
    """The arguments of each command, up to any redirection or pipe."""
    for line in block.replace("\\\n", " ").splitlines():
        if line.startswith("foldwise "):
            yield shlex.split(re.split(r" [>|] ", line)[0], comments=True)[1:]


def assert_excerpt(excerpt, printed):
    """The excerpt was printed, apart from spacing, the gaps marked "...", and 2% in each number."""
    rest = " ".join(printed.split())
    for part in filter(None, (" ".join(each.split()) for each in excerpt.split("..."))):
        pattern = f"({NUMBER})".join(map(re.escape, re.split(NUMBER, part)))
        expected = pytest.approx([float(each) for each in re.findall(NUMBER, part)], rel=0.02)
        tries = (re.compile(pattern).match(rest, start) for start in range(len(rest)))
        match = next((m for m in tries if m and list(map(float, m.groups())) == expected), None)
        assert match, f"The page shows\n{part}\nbut the output is\n{printed}"
        rest = rest[match.end() :]


def run_commands(block):
    for arguments in commands_in(block):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        assert not stop.value.code, arguments


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    pyplot.switch_backend("Agg")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    namespace, text = {"__name__": "__main__"}, page.read_text(encoding="utf-8")
    for block in re.finditer(r"^```(python|sh|output)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        printed = "".join(capsys.readouterr())
        if block[1] == "output":
            assert_excerpt(block[2], printed)
        elif block[1] == "sh":
            run_commands(block[2])
        else:
            # Blank lines in front make a traceback give the line of the page.
            source = "\n" * text.count("\n", 0, block.start(2)) + block[2]
            exec(compile(source, str(page), "exec"), namespace)
    pyplot.close("all")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    text = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text] == []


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

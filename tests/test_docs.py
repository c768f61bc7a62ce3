"""The commands in the manual run and print what it shows, and its links lead somewhere."""

import doctest
import re
import shutil
from pathlib import Path

import pytest
from command_line import manyarms

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands(page):
    """Each `$ manyarms` line of the page's console blocks, with the output shown under it."""
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        for entry in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.M)[1:]:
            command, _, shown = entry.partition("\n")
            if command.startswith("manyarms"):
                yield command.removeprefix("manyarms"), shown.strip()


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if any(commands(p))], ids=lambda p: p.name)
def test_commands_do_what_the_page_shows(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for arguments, shown in commands(page):
        status, out, err = manyarms(arguments)
        printed = (err + out).strip()
        story = f"$ manyarms{arguments}\n{printed}"
        assert status == {"Error": 2, "Failed": 1}.get(shown.partition(":")[0], 0), story
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        assert not shown or doctest.OutputChecker().check_output(shown, printed, flags), story


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", text):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert anchor in slugs, link


def test_the_first_command_prints_what_the_readme_shows():
    first = r"bin/manyarms(.*?)\n```\s+```text\n(.*?)```"
    arguments, shown = re.search(first, PAGES[0].read_text("utf-8"), re.S).groups()
    assert manyarms(arguments)[1].split() == shown.split()


def test_the_readme_links_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []

"""The manual's links lead somewhere, and the commands and names that it gives exist."""

import pkgutil
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from typer.main import get_command

from deploy.cli import app

ROOT = Path(__file__).parents[1]
DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS]
PACKAGE = "(?:benchmark|deploy|detection|pipeline|reid|tracking)"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_leads_to_every_page():
    assert set(DOCS) <= {ROOT / file for file, _ in links(ROOT / "README.md")}


@each_page
def test_links_resolve(page):
    for file, anchor in links(page):
        target = page.parent / (file or page.name)
        assert target.is_file(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@each_page
def test_commands_have_the_options_shown(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    for line in re.findall(r"(?:^|`|\$ +|\$\()retrace ([^`#\n]*)", text, re.MULTILINE):
        command, words = get_command(app), line.split()
        while hasattr(command, "commands") and words and not words[0].startswith("-"):
            command = command.commands[words.pop(0)]
        options = {name for one in command.params for name in one.opts + one.secondary_opts}
        assert set(re.findall(r"--[a-z][\w-]*", line)) <= options, line


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_python_names_exist(page):
    text = page.read_text("utf-8")
    for module in re.findall(rf"python -m ({PACKAGE}[\w.]*)", text):
        assert find_spec(module), module
    names = re.findall(rf"(?<![\w/.-])(?<!-m ){PACKAGE}(?:\.(?!md\b)\w+)+", text)
    for module, imported in re.findall(rf"^from ({PACKAGE}[\w.]*) import (.*)", text, re.MULTILINE):
        names += [f"{module}.{name}" for name in imported.split(", ")]
    for name in names:
        pkgutil.resolve_name(name)

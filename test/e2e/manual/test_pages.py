"""The manual stays short, and its links lead somewhere."""

import re

import pytest

from support.harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\((?!https?://)(.*?)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def test_the_manual_has_at_most_10_pages_and_10000_words():
    """The findings and the man pages are for look-up, and do not count."""
    words = {page.name: len(page.read_text().split()) for page in PAGES}
    del words["findings.md"]
    assert len(words) <= 10
    assert sum(words.values()) <= 10_000, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert broken_links(page) == []


def test_a_missing_file_and_a_missing_heading_are_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text('# "No GPUs"\n[a](#no-gpus) [b](page.md#gpus) [c](gone.md) [d](page.md)\n')
    assert broken_links(page) == ["page.md#gpus", "gone.md"]


def test_every_path_in_the_design_exists():
    page = (ROOT / "docs/design.md").read_text()
    paths = re.findall(r"`((?:cli|shim|core|registry|test|tools|src)/[\w./]+)`", page)
    assert len(paths) > 20
    assert [p for p in paths if not ((ROOT / "src" / p).exists() or (ROOT / p).exists())] == []

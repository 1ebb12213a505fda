"""The manual's links lead somewhere, and the README leads to every page."""

import re
from collections import Counter

import pytest

from stack.paths import ROOT

MANUAL = sorted((ROOT / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def relative_links(page):
    without_code = re.sub(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)", "", prose(page))
    return re.findall(r"(?<!\\)\]\((?!\w+:)([^)\s]+)\)", without_code)


def anchors(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{repeat}" if repeat else name for name, count in counts.items() for repeat in range(count)}


def broken_links(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in relative_links(page) if not resolves(link)]


@pytest.mark.parametrize("page", [*sorted(ROOT.glob("*.md")), *MANUAL], ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert broken_links(page) == []


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `a.b` key\n## Twice\n## Twice\n```\n# comment\n[x](fenced.md)\n```\n"
        "[`a`](#the-ab-key) [b](page.md#twice-1) [c](https://example.com) `[d](code.md)`\n"
        "[`e`](gone.md) [f](#comment) [g](page.md#twice-2)\n"
    )
    assert broken_links(page) == ["gone.md", "#comment", "page.md#twice-2"]


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} <= set(relative_links(ROOT / "README.md"))

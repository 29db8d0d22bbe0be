"""The manual as a whole. Its examples are tested with their subjects."""

import re

from harness import ROOT
from links import broken_links, local_links

DOCS = ROOT / "docs"
FOLDERS = "base reflect proto replication server client examples deploy docs tests".split()


def sources(*patterns):
    found = (path for folder in FOLDERS for pattern in patterns for path in (ROOT / folder).rglob(pattern))
    return [path for path in found if "node_modules" not in path.parts and "0.1" not in path.parts]


def test_every_link_leads_to_a_file_and_a_heading():
    assert broken_links([*ROOT.glob("*.md"), *sources("*.md")]) == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A player's `pawn`\n[a](#a-players-pawn) [b](page.md#pawn) [c](gone.md)\n```\n[d](code)\n```\n")
    assert broken_links([page]) == [f"{page}: page.md#pawn", f"{page}: gone.md"]


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    assert set(DOCS.rglob("*.md")) - {DOCS / link for link in local_links(index)} == {index}


def test_the_pages_that_comments_name_exist():
    named = {page for path in sources("*.[ch]", "*.py", "*.mk", "*.md", "*.js", "*.cs", "*.gd", "*.yaml")
             for page in re.findall(r"\bdocs/[\w/-]+\.md", path.read_text())}
    assert named and [page for page in named if not (ROOT / page).exists()] == []

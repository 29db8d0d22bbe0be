"""The site that `make docs` has built."""

import json
import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TROUPE_BUILD", "build")
SITE = BUILD / "site"
INTERNAL_NAME = re.compile(r"^TR_INTERNAL [^(\[;]*?(\w+)[(\[;]", re.MULTILINE)


@cache
def functions():
    """Those of the reference that are not inline, by name."""
    files = (ElementTree.parse(path) for path in (BUILD / "reference/xml").glob("*_8h.xml"))
    members = (member for file in files for member in file.iterfind(".//memberdef[@kind='function'][@static='no']"))
    return {member.findtext("name"): member for member in members}


def test_the_reference_has_every_exported_name_that_is_not_internal():
    exported = {line.split()[1] for line in (ROOT / "tests/compatibility/exports.txt").read_text().splitlines()}
    headers = (path for layer in "base reflect proto replication server client".split()
               for path in (ROOT / layer).rglob("*.h"))
    internal = {name for path in headers for name in INTERNAL_NAME.findall(path.read_text())}
    assert sorted(exported - internal - set(functions())) == []


def test_every_function_that_is_not_generated_is_described():
    def is_described(member):
        paragraphs = [*member.iterfind("briefdescription/para"), *member.iterfind("detaileddescription/para")]
        return any(paragraph.find("simplesect") is None or (paragraph.text or "").strip() for paragraph in paragraphs)

    written = {name: member for name, member in functions().items()
               if not member.find("location").get("file").endswith(".generated.h")}
    assert len(written) > 400
    assert [name for name, member in written.items() if not is_described(member)] == []


@cache
def anchors(page):
    return set(re.findall(r'\b(?:id|name)="([^"]+)"', page.read_text()))


def test_every_link_leads_to_a_file_and_an_anchor_and_nothing_is_loaded_from_elsewhere():
    pages = [page for page in SITE.rglob("*.html") if page.name != "404.html" and page.parent.name != "search"]
    broken = []
    for page in pages:
        for tag, address in re.findall(r'<(a|img|script|link)\b[^>]*?\b(?:href|src)="([^"]+)"', page.read_text()):
            link = urlsplit(address)
            target = (page.parent / unquote(link.path)).resolve() if link.path else page
            if link.scheme or link.netloc:
                is_good = tag == "a"
            else:
                is_good = target.exists() and (not link.fragment or link.fragment in anchors(target))
            if not is_good:
                broken.append(f"{page.relative_to(SITE)}: {address}")
    assert len(pages) > 100 and broken == [], broken[:20]


def test_search_finds_the_manuals_words_and_the_functions():
    sections = json.loads((SITE / "search/search_index.json").read_text())["docs"]
    assert any(section["location"].endswith("concepts.html#dormancy") for section in sections)
    assert any("tr_string_set" in path.read_text() for path in (SITE / "api/search").glob("functions_*.js"))

"""What MkDocs needs beyond docs/: the menu, the API reference, and pages for the sources that the manual links to."""

import os
import re
import shutil
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
DOCS = ROOT / "docs"
BUILD = ROOT / os.environ["BUILD"]
EXTRA = BUILD / "site-extra"
LINK_OUTWARDS = re.compile(r"(?<=\]\()\.\./[^)#]+")


def on_config(config: MkDocsConfig) -> None:
    """The menu is the index page's tables."""
    config.nav = [{"Contents": "README.md"}]
    for section in (DOCS / "README.md").read_text().split("\n## ")[1:]:
        pages = [{title: path} for title, path in re.findall(r"^\| \[(.*?)\]\((.*?)\)", section, re.MULTILINE)]
        config.nav.append({section.partition("\n")[0]: pages or [{"C API": "api/index.html"}]})


def source_page(source: Path) -> Path:
    return Path("source", f"{source.relative_to(ROOT)}.md")


def write_source_page(source: Path) -> None:
    """A folder's page lists its files."""
    if source.is_dir():
        children = sorted(child for child in source.iterdir() if child.name not in ("__pycache__", "node_modules"))
        for child in children:
            write_source_page(child)
        body = "".join(f"- [{child.name}]({source.name}/{child.name}.md)\n" for child in children)
    else:
        body = f"~~~~~~\n{source.read_text(errors='replace')}\n~~~~~~\n"
    page = EXTRA / source_page(source)
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(f"# {source.relative_to(ROOT)}\n\n{body}")


def on_files(files: Files, config: MkDocsConfig) -> None:
    shutil.rmtree(EXTRA, ignore_errors=True)
    shutil.copytree(BUILD / "reference/html", EXTRA / "api")
    shutil.copy(HERE / "site.css", EXTRA)
    for page in DOCS.rglob("*.md"):
        for link in LINK_OUTWARDS.findall(page.read_text()):
            target = (page.parent / link).resolve()
            if not target.is_relative_to(DOCS):
                write_source_page(target)
    for path in sorted(EXTRA.rglob("*")):
        if path.is_file():
            files.append(File(str(path.relative_to(EXTRA)), str(EXTRA), config.site_dir, use_directory_urls=False))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    folder = Path(page.file.abs_src_path).parent

    def redirect(link: re.Match[str]) -> str:
        target = (folder / link[0]).resolve()
        return link[0] if target.is_relative_to(DOCS) else os.path.relpath(DOCS / source_page(target), folder)

    return LINK_OUTWARDS.sub(redirect, markdown) if folder.is_relative_to(DOCS) else markdown

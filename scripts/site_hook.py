"""The hook of mkdocs.yml. It adds the README, the generated pages, and the files outside docs/ that pages link to."""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

from reference_pages import GENERATED, page

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
CODE_OR_LINK = re.compile(r"^ *```.*?^ *```|(?<=\]\()(?P<path>[^)#:\s]+)(?=[)#])", re.MULTILINE | re.DOTALL)
SHOWN_AS = {".yaml": "yaml", ".py": "python", ".mk": "make", ".cff": "yaml", ".toml": "toml", "": "text"}
"""The languages of the files that get a page, since a browser would only offer to save them."""


def site_path(source: Path) -> str:
    """Return the path in the site of a file in the repository."""
    if source == ROOT / "README.md":
        return "index.md"
    if source.is_relative_to(DOCS):
        return source.relative_to(DOCS).as_posix()
    return f"repository/{source.relative_to(ROOT).as_posix()}" + ".md" * (source.suffix in SHOWN_AS)


def relinked(source: Path, text: str, linked: list[Path]) -> str:
    """Return a page with its links as the site needs them. The files outside docs/ are appended to `linked`."""

    def moved(match: re.Match[str]) -> str:
        target = (source.parent / (match["path"] or "")).resolve()
        if not (match["path"] and target.is_relative_to(ROOT)):
            return match[0]
        if target.is_file() and not target.is_relative_to(DOCS) and target not in linked:
            linked.append(target)
        return Path(os.path.relpath(site_path(target), Path(site_path(source)).parent)).as_posix()

    return CODE_OR_LINK.sub(moved, text)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add what docs/ lacks. A link to a missing file is left for the strict build to refuse."""
    linked = [ROOT / "README.md", ROOT / "CHANGELOG.md"]
    for path in GENERATED:
        files.append(File.generated(config, path, content=page(path)))
    for file in files.documentation_pages():
        file.content_string = relinked(DOCS / file.src_uri, file.content_string, linked)
    # The list grows as its own pages are read.
    for source in linked:
        content: str | bytes
        if source.suffix == ".md":
            content = relinked(source, source.read_text(encoding="utf-8"), linked)
        elif language := SHOWN_AS.get(source.suffix):
            code = source.read_text(encoding="utf-8")
            content = f"# `{source.relative_to(ROOT)}`\n\n````{language}\n{code}\n````\n"
        else:
            content = source.read_bytes()
        files.append(
            File.generated(config, site_path(source), content=content, inclusion=InclusionLevel.NOT_IN_NAV)
        )
    return files

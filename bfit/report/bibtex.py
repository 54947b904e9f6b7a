"""What to cite, as BibTeX."""

import re
from collections.abc import Sequence

from bfit.report.markup import latex_text

_EPRINT = re.compile(r"(?:arXiv:\s*|^)(\d{4}\.\d{4,5})|((?:hep-\w\w+|nucl-\w\w)/\d{7})", re.IGNORECASE)
_DOI = re.compile(r"\b10\.\d{4,9}/[\w./()<>:;-]*[\w)]")


def _field(text: str) -> str:
    # BibTeX counts braces, even those after a backslash.
    return latex_text(text.replace("{", "(").replace("}", ")"))


def bibliography(papers: Sequence[tuple[str, str, str]]) -> str:
    """Return an entry for each source in triples of a source, its origin and its use.

    bfit knows a paper's identifier, and not its title or its authors. The key is that identifier.
    """
    entries = dict[str, dict[str, str]]()
    for source, origin, use in papers:
        if match := _EPRINT.search(source):
            key = match[1] or match[2]
            fields = {"howpublished": f"arXiv:{key}", "eprint": key, "archivePrefix": "arXiv"}
        elif match := _DOI.search(source):
            key, fields = match[0], {"howpublished": _field(f"doi:{match[0]}"), "doi": match[0]}
        else:
            key, fields = source, {"howpublished": _field(source)}
        key = re.sub(r"[^A-Za-z0-9./-]+", "-", key).strip("-") or "source"
        while entries.get(key.lower(), fields)["howpublished"] != fields["howpublished"]:
            key += "-2"
        author = {} if origin in ("", "theory") else {"author": f"{{{_field(origin)}}}"}
        entry = entries.setdefault(key.lower(), {"key": key} | author | fields)
        entry["annote"] = "; ".join(filter(None, [entry.get("annote"), _field(use)]))
    return "\n".join(
        f"@misc{{{own['key']},\n" + "".join(f"  {name} = {{{text}}},\n" for name, text in own.items()) + "}\n"
        for own in entries.values()
    )

"""What `bfit list` prints of the shipped files. It needs none of the physics, and so starts quickly."""

import textwrap

from bfit.parsing import shipped
from bfit.parsing.document import read_document
from bfit.report.markup import aligned

FOLDERS = {"configs": shipped.CONFIGS, "theories": shipped.THEORIES}


def list_shipped(topic: str) -> str:
    """Return the list of the configs, the theories or the measurements."""
    if topic == "measurements":
        return _measurements()
    folder = FOLDERS[topic]
    rows = ([name, shipped.description(folder / f"{name}.yaml")] for name in shipped.names(folder))
    return f"{topic.capitalize()}:\n{aligned(rows)}"


def _measurements() -> str:
    """Each set with its papers: the sets that it includes, or else the sources of its entries."""
    files = {name: shipped.MEASUREMENTS / f"{name}.yaml" for name in shipped.names(shipped.MEASUREMENTS)}
    documents = {name: read_document(file) for name, file in files.items()}
    lines = [f"Measurements (`current` is {shipped.NEWEST_SET}; each paper below a set is a set too):"]
    indent, included = (
        " " * 6,
        {entry.get("set") for own in documents.values() for entry in own["measurements"]},
    )
    for name in sorted(files, key=lambda name: name != shipped.NEWEST_SET):
        if "source" in documents[name] and name in included:
            continue
        entries = documents[name]["measurements"]
        lines.append(f"  {name}  {shipped.description(files[name])}")
        if parts := [entry["set"] for entry in entries if "set" in entry]:
            lines.append(aligned(([part, shipped.description(files[part])] for part in parts), indent))
        else:
            sources = ", ".join(dict.fromkeys((documents[name] | entry)["source"] for entry in entries))
            lines.append(
                textwrap.fill(f"from {sources}", 110, initial_indent=indent, subsequent_indent=indent)
            )
    return "\n".join(lines)

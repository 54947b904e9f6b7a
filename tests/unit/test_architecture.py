"""The source follows docs/reference/architecture.md."""

import ast
import re
from collections import Counter

from conftest import ROOT

TREES = {file: ast.parse(file.read_text(encoding="utf-8")) for file in (ROOT / "bfit").rglob("*.py")}


def imported(tree):
    """The parts of bfit that a module imports, wherever it does."""
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0
            names = [f"{node.module}.{name}" for name in names]
        yield from (
            name.split(".")[1] for name in names if name.startswith("bfit.") and name != "bfit.__version__"
        )


def test_imports_run_down_the_table():
    page = (ROOT / "docs" / "reference" / "architecture.md").read_text(encoding="utf-8").partition("## ")[0]
    rows = re.findall(r"^\| (`.+?`) \|.*\|(.*)\|$", page, re.MULTILINE)
    rank = {part: k for k, (parts, _) in enumerate(rows) for part in re.findall(r"\w+", parts)}
    used = set()
    for file, tree in TREES.items():
        part = file.relative_to(ROOT / "bfit").parts[0].removesuffix(".py")
        for other in set(imported(tree)) - {part}:
            entry_point = part.startswith("__") and rank[other] == rank[part]
            assert entry_point or rank[other] > rank[part], (file, other)
            assert f"`{other}`" not in rows[rank[part]][1], (file, other)
            used |= {part, other}
    assert used == rank.keys()


def test_no_class_name_means_two_things():
    names = Counter(
        node.name.lstrip("_")
        for tree in TREES.values()
        for node in tree.body
        if isinstance(node, ast.ClassDef)
    )
    assert len(names) > 100 and [name for name, count in names.items() if count > 1] == []


def test_public_functions_and_classes_are_documented():
    missing = [
        f"{file.name}: {node.name}"
        for file, tree in TREES.items()
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        and node.name[0] != "_"
        and not ast.get_docstring(node)
    ]
    assert missing == []

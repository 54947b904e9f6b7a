"""The manual: its files and commands work, its links lead somewhere, and it explains every key."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import ROOT, bfit, write

from bfit.parsing.schema import Section
from reference_pages import GENERATED, meaning, page

DOCS = ROOT / "docs"
PAGES = {file.stem: file for file in [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]}
MADE = {DOCS / path: path for path in GENERATED}
SLOW_PAGES = ("model-papers", "tutorial", "smeft", "scans", "slow-likelihoods", "artifacts", "python")
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ON_PATH = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def text_of(file):
    return page(MADE[file]) if file in MADE else file.read_text(encoding="utf-8")


def anchors_of(file):
    headings = re.findall(r"^#+ (.+?)(?: \{#(.+)\})?$", BLOCK.sub("", text_of(file)), re.MULTILINE)
    return [given or re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title, given in headings]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW_PAGES))
        for name, file in PAGES.items()
        if re.search("```(sh|yaml)", text_of(file))
    ],
)
def test_the_files_and_commands_of_a_page(name):
    configs = []
    for language, code in BLOCK.findall(text_of(PAGES[name])):
        named = re.match(r"# (\S+)\n", code)
        assert named or language != "yaml", f"this block has no file name:\n{code}"
        if named:
            write(named[1], code)
        if language == "yaml" and yaml.safe_load(code).keys() & {
            "theory",
            "extends",
            "likelihood",
            "reference",
        }:
            configs.append(named[1])
        if language == "sh":
            done = subprocess.run(
                ["bash", "-ec", code], env=ON_PATH, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"
    for config in configs:
        outcome = bfit("check", config)
        assert outcome.status == 0, outcome.err


@pytest.mark.parametrize("file", [*PAGES.values(), *MADE], ids=lambda file: file.stem)
def test_links(file):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", BLOCK.sub("", text_of(file))):
        target = (file.parent / path).resolve() if path else file
        assert target in MADE or target.exists(), path
        # mkdocstrings makes the anchors of Python's names, and `make site` checks those.
        if anchor and not anchor.startswith("bfit."):
            assert anchor in anchors_of(target), f"{path}#{anchor}"


def test_no_two_pages_have_one_name():
    assert len(PAGES) == 1 + len(list(DOCS.rglob("*.md"))) and not any(file.exists() for file in MADE)


def test_every_key_has_a_docstring_and_every_section_an_anchor_of_its_own():
    anchors = anchors_of(DOCS / "reference" / "keys.md")
    assert len(anchors) == len(set(anchors))
    assert {"pmc", "figures", "measurements", "hepdata", "filters", "normalisation", "table"} <= set(anchors)


def test_the_list_of_keys_has_the_sampler_s_defaults_and_limits():
    keys = page("reference/keys.md")
    assert "integer ≥ 100 and ≤ 10⁹; default `100000`" in keys and "`minor_components: none`" in keys


def test_a_key_without_a_docstring_is_refused():
    with pytest.raises(LookupError, match="silent has no docstring"):
        meaning(HalfExplained, "silent")
    assert meaning(HalfExplained, "explained") == "It has a meaning."


class HalfExplained(Section):
    silent: int = 0
    explained: int = 0
    """It has a meaning."""

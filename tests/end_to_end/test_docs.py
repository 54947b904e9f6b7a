"""The manual: its files and commands work, its links lead somewhere, and it names every key."""

import os
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest
import yaml
from conftest import ROOT, bfit, write

from bfit.config import sections
from bfit.measurements import entries, reader
from bfit.measurements.files import TableFile
from bfit.measurements.hepdata.cells import HepdataEntry
from bfit.measurements.normalisations import Normalisation
from bfit.parsing.priors import JointEntry, ParameterEntry
from bfit.reference_priors import section
from bfit.sampling import settings

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]}
SLOW_PAGES = ("model-papers", "tutorial", "smeft", "scans", "slow-likelihoods", "artifacts")
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
ON_PATH = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW_PAGES))
        for name, page in PAGES.items()
        if re.search("```(sh|yaml)", text_of(page))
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


@pytest.mark.parametrize("name", PAGES)
def test_links(name):
    for path, anchor in re.findall(r"\]\(([^)#\s]*)#?([^)\s]*)\)", BLOCK.sub("", text_of(PAGES[name]))):
        target = PAGES[name].parent / path if path else PAGES[name]
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", BLOCK.sub("", text_of(target)), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_key_is_documented():
    schemas = [
        *(
            sections.ConfigFile,
            sections.MarginalsSection,
            sections.PredictSection,
            sections.ProfileSection,
            sections.InfluenceSection,
            ParameterEntry,
            HepdataEntry,
            Normalisation,
            TableFile,
            JointEntry,
            sections.ObservableEntry,
            reader.FromFlavio,
        ),
        *(entries.Single, entries.Correlated, reader.Include),
        *(section.ReferenceSection, section.LookalikeEntry, section.Counting),
        *(settings.PrerunSettings, settings.ClusterSettings, settings.PmcSettings, settings.McmcSettings),
    ]
    keys = {
        key for s in schemas for key in ([f.name for f in fields(s)] if is_dataclass(s) else s.model_fields)
    }
    text = "".join(map(text_of, PAGES.values()))
    assert {key for key in keys if not re.search(rf"[`.]{key}`|\b{key}:", text)} == set()

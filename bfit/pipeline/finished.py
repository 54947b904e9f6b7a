"""A finished run, found from its folder or its config, and whether it still belongs to that config."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from bfit.config.checked import Config
from bfit.config.load import load_config
from bfit.errors import InputError
from bfit.inference.fit import WarningsOnly
from bfit.inference.summaries import NO_MARKS, Marks
from bfit.parsing.extends import locate
from bfit.physics.theory_files import NotRunError
from bfit.pipeline import predict, sampling
from bfit.pipeline.stage import Job, Stage
from bfit.pipeline.staleness import changes
from bfit.runtime.user_function import without_running
from bfit.runtime.workers import Workers
from bfit.storage.artifacts import Header, read_header
from bfit.storage.folder import OutputManifest, artifacts_in, folder_of, owner_of, superseded


def folder_named(path: Path) -> Path:
    """Return the run folder that a path names: itself, that of an artifact, or the one that a config filled."""
    if path.is_dir():
        return path
    if path.suffix == ".h5":
        read_header(path)
        return path.parent
    try:
        source = locate(str(path))
    except InputError:
        if path.suffix.lower() in (".yaml", ".yml"):
            raise
        return "runs" / path
    return folder_of(source)


@dataclass(frozen=True)
class Run:
    """A run folder, its name in figures, and the header of its pmc.h5 if it has one."""

    label: str
    folder: Path
    pmc: Header | None
    predictions: str = "predict"
    """The name of its artifact of predictions."""

    @classmethod
    def at(cls, path: Path, label: str | None = None) -> "Run":
        """Return the run at a path: its folder, an artifact in it, or the config that filled it."""
        folder, label = folder_named(path), label or str(path)
        if path.name == "predict-prior.h5":
            return cls(label, folder, None, path.stem)
        if (folder / "pmc.h5").exists():
            if path.suffix == ".h5" and path.stem not in artifacts_in(folder):
                raise InputError(
                    f"{path} is not under the name that bfit gave it; put it in a folder of its own"
                )
            if path.name == "pmc.failed.h5":
                raise InputError(f"{path} failed the quality checks")
            return cls(label, folder, read_header(folder / "pmc.h5"))
        if (folder / "predict.h5").exists():
            return cls(label, folder, None)
        failed = ": its fit failed the quality checks" if any(folder.glob("*.failed.h5")) else ""
        raise InputError(f"{path} is not a run folder with a pmc.h5{failed}")

    @cached_property
    def config(self) -> dict[str, Any]:
        """The config that its pmc.h5 holds."""
        return self.require_sample().parsed_config()

    @cached_property
    def labels(self) -> dict[str, str]:
        """Those of its config as it is now, since a new label needs no new fit; or else those that it ran with."""
        with suppress(InputError, NotRunError):
            if (config := self._current) and not self._changes(config, self.require_sample()):
                return config.labels
        entries = self.config.get("parameters", {}).items()
        own = {
            name: entry["label"] for name, entry in entries if isinstance(entry, dict) and "label" in entry
        }
        return self.require_sample().summary.get("marks", NO_MARKS)["labels"] | own

    @property
    def marks(self) -> Marks:
        """Those of its parameters. An artifact without any has the SM's coefficients."""
        summary = self.require_sample().summary
        return summary.get("marks", NO_MARKS | {"standard_model": summary["standard_model"]}) | {
            "labels": self.labels
        }

    def require_sample(self) -> Header:
        """Return the header of its pmc.h5, or refuse a run that has none."""
        if self.pmc is None:
            raise InputError(f"{self.folder} has no pmc.h5")
        return self.pmc

    @property
    def draws(self) -> Path:
        """The artifact that an export reads: its sample, or else its predictions."""
        return self.folder / f"{'pmc' if self.pmc else self.predictions}.h5"

    def header(self, stage: str) -> Header | None:
        """Return the header of a later stage, if that was made from this pmc.h5 or from the prior."""
        header = artifacts_in(self.folder).get(self.predictions if stage == "predict" else stage)
        if not header or not self.pmc or header.summary.get("source") == "prior":
            return header
        is_its = header.parents.get("pmc") == self.pmc.identity
        return header if is_its and self.pmc.depends.items() <= header.depends.items() else None

    def warnings(self) -> list[str]:
        """Return why the run may not be what its config gives today. None of the user's code runs for this."""
        artifacts, stem = artifacts_in(self.folder), "pmc" if self.pmc else self.predictions
        if stem not in artifacts:
            return []
        causes = [superseded(stem, artifacts)]
        if owner_of(self.folder):
            try:
                causes.append(self._changes(self._current, artifacts[stem]) if self._current else None)
            except NotRunError as error:
                if not causes[0]:
                    return [f"{self.folder / stem}.h5 was not checked against its config, since {error}"]
            except InputError as error:
                causes.append(f"its config no longer loads ({error})")
        elif names := OutputManifest(self.folder).owner:
            causes.append(f"its config, {names[0]}, is gone")
        causes = [cause for cause in causes if cause]
        return [f"{self.folder / stem}.h5 is stale: {'; '.join(map(str, causes))}"] if causes else []

    @cached_property
    def _current(self) -> Config | None:
        """The config that owns the folder, with the run's seed."""
        seed, source = read_header(self.draws).parsed_config().get("seed"), owner_of(self.folder)
        with without_running():
            return load_config(str(source), seed) if source else None

    def _changes(self, config: Config, header: Header) -> str | None:
        stage: Stage[Any] = (
            sampling.PMC if self.pmc else predict.STAGE if header.parents else predict.PRIOR_STAGE
        )
        with without_running():
            changed = changes(stage, Job(config, self.folder, Workers(1), WarningsOnly()), header)
        return changed and f"changed since it ran: {changed}"

"""A finished run, found from its folder or its config, and whether it still belongs to that config."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from bfit.config.load import load_config
from bfit.errors import InputError
from bfit.parsing.extends import Source, locate
from bfit.physics.theory_files import NotRunError
from bfit.pipeline.stage import MAX_SHOWN, Job, Silent
from bfit.pipeline.staleness import changes
from bfit.result import Result
from bfit.runtime.user_function import without_running
from bfit.runtime.workers import Workers
from bfit.stats.weights import normalised
from bfit.storage.artifacts import Header, open_artifact, read_header, restore_names
from bfit.storage.folder import OutputManifest, artifacts_in, folder_of, owner_of, superseded


def _folder_named(path: Path) -> Path:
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
    label: str
    folder: Path
    pmc: Header | None
    predictions: str = "predict"
    """The name of its artifact of predictions."""

    @classmethod
    def at(cls, path: Path, label: str | None = None) -> "Run":
        """From a run folder, an artifact in it, or the config that filled it."""
        folder, label = _folder_named(path), label or str(path)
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

    def header(self, stage: str) -> Header | None:
        """Of a later stage, if it was made from this pmc.h5 or from the prior."""
        header = artifacts_in(self.folder).get(self.predictions if stage == "predict" else stage)
        if not header or not self.pmc or header.summary.get("source") == "prior":
            return header
        is_its = header.parents.get("pmc") == self.pmc.identity
        return header if is_its and self.pmc.depends.items() <= header.depends.items() else None

    def warnings(self) -> list[str]:
        """Why the run may not be what its config gives today. None of the user's code runs for this."""
        artifacts, stem = artifacts_in(self.folder), "pmc" if self.pmc else self.predictions
        if stem not in artifacts:
            return []
        causes = [superseded(stem, artifacts)]
        if source := owner_of(self.folder):
            try:
                causes.append(self._changes(source, artifacts[stem]))
            except NotRunError as error:
                if not causes[0]:
                    return [f"{self.folder / stem}.h5 was not checked against its config, since {error}"]
        elif names := OutputManifest(self.folder).owner:
            causes.append(f"its config, {names[0]}, is gone")
        causes = [cause for cause in causes if cause]
        return [f"{self.folder / stem}.h5 is stale: {'; '.join(map(str, causes))}"] if causes else []

    def _changes(self, source: Source, header: Header) -> str | None:
        from bfit.pipeline import predict, sampling

        stage = sampling.PMC if self.pmc else predict.STAGE if header.parents else predict.PRIOR_STAGE
        try:
            with without_running():
                config = load_config(str(source), yaml.safe_load(header.config).get("seed"))
                changed = changes(stage, Job(config, self.folder, Workers(1), Silent()), header)
        except InputError as error:
            return f"its config no longer loads ({error})"
        return changed and f"changed since it ran: {changed}"


def read_result(path: Path) -> Result:
    run = Run.at(path)
    if run.pmc is None:
        raise InputError(f"{run.folder} has no pmc.h5")
    summary, config = run.pmc.summary, yaml.safe_load(run.pmc.config)
    with open_artifact(run.folder / "pmc.h5") as file:
        names, samples, log_weights = restore_names(file), file["samples"][:], file["log_weights"][:]
        derived = (
            dict(zip(file["derived_names"].asstr()[()], file["derived"][:].T, strict=True))
            if "derived" in file
            else {}
        )
    later = {stage: header.summary for stage in ("gof", "marginals") if (header := run.header(stage))}
    entries = config.get("parameters", {}).items()
    return Result(
        title=config.get("title", str(path)),
        names=names,
        samples=samples.astype(float, copy=False),
        weights=normalised(log_weights),
        derived=derived,
        log_evidence=summary["log_evidence"],
        log_evidence_error=summary["log_evidence_error"],
        ess=summary["ess"],
        modes=summary["modes"],
        best_fit=later["gof"]["modes"][0] if "gof" in later else None,
        warnings=run.warnings() + [text for stage in later.values() for text in stage.get("warnings", [])],
        shown=list(dict.fromkeys([*summary["shown"], *derived]))[:MAX_SHOWN] or names[:2],
        standard_model=summary["standard_model"],
        labels={
            name: entry["label"] for name, entry in entries if isinstance(entry, dict) and "label" in entry
        },
    )

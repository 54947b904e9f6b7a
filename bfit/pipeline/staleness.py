"""Whether an artifact still belongs to the config, to the user's code and to the stages before it."""

import shlex
from typing import Any

from bfit.config import fingerprint
from bfit.errors import InputError, listed
from bfit.pipeline.stage import Job, Stage
from bfit.storage.artifacts import Header, UnreadableError, read_header
from bfit.storage.folder import artifacts_in, default_folder, superseded


def changes(stage: Stage[Any], job: Job, header: Header) -> str:
    """Name what has changed since an artifact was written, or return the empty string."""
    names = fingerprint.changes(header.depends, stage.depends(job)) + job.inputs.changed(header.inputs)
    names = names or job.inputs.changed_values(header.inputs)
    return listed(list(dict.fromkeys(names))) if names else ""


def staleness(stage: Stage[Any], job: Job, failed: bool = False) -> str | None:
    """Return why this stage's artifact, or its `failed` one, cannot be used; None if it is up to date."""
    path = job.artifact(stage.stem + ".failed" * failed)
    if not path.exists():
        failed = path.with_suffix(".failed.h5").exists()
        return f"{path} is missing" + (f", as {stage.name} failed its checks" if failed else "")
    header = read_header(path)
    if header.stage != stage.name:
        raise UnreadableError(f"{path} is an artifact of the stage {header.stage}")
    if changed := changes(stage, job, header):
        return f"{path} is stale; changed: {changed}"
    cause = superseded(path.stem, artifacts_in(job.folder))
    return cause and f"{path} is stale: {cause}"


def is_due(stage: Stage[Any], job: Job) -> bool:
    """Return whether the stage has to be computed."""
    try:
        return job.force or staleness(stage, job) is not None
    except UnreadableError as error:
        raise InputError(f"{error}. To replace the file, use --force") from None


def require(stage: Stage[Any], job: Job) -> None:
    """Refuse to go on unless this stage's artifact is there and up to date."""
    if cause := staleness(stage, job):
        words = [str(job.config.source)]
        words += ["-o", str(job.folder)] if job.folder != default_folder(job.config.source) else []
        words += ["--seed", str(job.config.sections.seed)] if job.config.seed_overridden else []
        arguments = shlex.join(words)
        raise InputError(
            f"{cause}. Run `bfit {stage.name} {arguments}` first, or `bfit run {arguments}` for every stage"
        )

"""The YAML and JSON files inside an archive. They are read into memory, and nothing is written to disk."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from bfit.config.document import read_bytes
from bfit.errors import InputError, at

SUFFIXES = (".zip", ".tar", ".tgz", ".gz")
MAX_BYTES = 200_000_000
"""Packed, and unpacked."""
MAX_MEMBERS = 10_000


class _Limits:
    def __init__(self) -> None:
        self.members = self.size = 0

    def wanted(self, name: str, size: int) -> bool:
        """Count a member before it is unpacked."""
        self.members, self.size = self.members + 1, self.size + size
        if self.members > MAX_MEMBERS:
            raise InputError(f"it holds more than the limit of {MAX_MEMBERS:,} files")
        if self.size > MAX_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_BYTES // 10**6} MB")
        path = PurePosixPath(name)
        return path.suffix.lower() in (".yaml", ".yml", ".json") and not path.name.startswith("._")


def _members(content: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    limits = _Limits()
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for entry in [
                entry for entry in archive.infolist() if limits.wanted(entry.filename, entry.file_size)
            ]:
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError("its compression is not the usual one (deflate); unpack it first")
                with archive.open(entry) as packed:
                    yield entry.filename, packed.read(entry.file_size)
        return
    if name.lower().endswith("gz"):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
        if _Limits().wanted(name[:-3], len(content)):
            yield "submission.yaml", content
            return
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as tar:
        for member in tar:
            if (
                limits.wanted(member.name, member.size)
                and member.isfile()
                and (stream := tar.extractfile(member))
            ):
                yield member.name, stream.read()


def read_archive(file: Path) -> dict[str, bytes]:
    """By their paths from the folder that holds submission.yaml."""
    content = read_bytes(file, MAX_BYTES)
    with at(file):
        try:
            members = {PurePosixPath(name): text for name, text in _members(content, file.name)}
        except (zipfile.BadZipFile, tarfile.TarError, zlib.error, OSError, EOFError, RuntimeError) as error:
            raise InputError(f"cannot unpack it: {error}") from None
        roots = [path.parent for path in members if path.name == "submission.yaml"]
        if len(roots) != 1:
            raise InputError(
                f"it holds {len(roots)} files named submission.yaml, and a record has one; download the record as YAML"
            )
    return {
        str(path.relative_to(roots[0])): text for path, text in members.items() if roots[0] in path.parents
    }

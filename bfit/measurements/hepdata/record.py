"""A HEPData record: a folder, an archive or one file, with its tables and resources."""

import gzip
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from pydantic import BaseModel

from bfit.errors import InputError, at, error_at
from bfit.measurements.hepdata.matrices import Matrix, read_matrices
from bfit.measurements.hepdata.tables import HepdataTable, read_table
from bfit.measurements.hepdata.text import known_label, quoted
from bfit.parsing.document import MAX_BYTES, Entries, Place, parse_documents, read_bytes
from bfit.parsing.schema import validate

SUFFIXES = (".zip", ".tar", ".tgz", ".gz")
MAX_ARCHIVE_BYTES = 200_000_000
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
        if self.size > MAX_ARCHIVE_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_ARCHIVE_BYTES // 10**6} MB")
        path = PurePosixPath(name)
        return path.suffix.lower() in (".yaml", ".yml", ".json") and not path.name.startswith("._")


def _members(content: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    limits = _Limits()
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            wanted = [entry for entry in archive.infolist() if limits.wanted(entry.filename, entry.file_size)]
            for entry in wanted:
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise InputError("its compression is not the usual one (deflate); unpack it first")
                with archive.open(entry) as packed:
                    yield entry.filename, packed.read(entry.file_size)
        return
    if name.lower().endswith("gz"):
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_ARCHIVE_BYTES + 1)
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
    """Return the contents of an archive's YAML and JSON files, by their paths from the folder of submission.yaml."""
    content = read_bytes(file, MAX_ARCHIVE_BYTES)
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


SUBMISSION = "submission.yaml"
EXPERIMENTS = ("LHCb", "CMS", "ATLAS", "Belle II", "Belle", "BaBar", "CDF")


# A submission has more keys than we read, so these models ignore the unknown.
class _Resource(BaseModel):
    location: str = ""
    description: str | None = None


class _Keyword(BaseModel):
    name: str
    values: list[str | None] = []


class Listing(BaseModel):
    """One document of a submission: about a table or, without a name, about the whole record."""

    name: str | None = None
    description: str | None = None
    data_file: str | None = None
    keywords: list[_Keyword] | None = None
    additional_resources: list[_Resource] | None = None
    comment: str | None = None

    @property
    def resources(self) -> dict[str, str]:
        """The description of each additional resource, by its location."""
        return {resource.location: resource.description or "" for resource in self.additional_resources or []}

    @property
    def reactions(self) -> list[str]:
        """The values of the keyword `reactions`."""
        return [text or "" for key in self.keywords or [] if key.name == "reactions" for text in key.values]


@lru_cache(maxsize=16)
def _documents(content: bytes, file: Path) -> list[Any]:
    """Kept, since the entries of a config often share a record or a matrix."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{file} is larger than the limit of {MAX_BYTES // 10**6} MB")
    if not (documents := parse_documents(content, file)):
        raise error_at(file, "the file is empty")
    return documents


def _is_table(document: Any) -> bool:
    return isinstance(document, dict) and "dependent_variables" in document


class HepdataRecord:
    """The record at a path, which reads its tables on demand and lists in `files` what it has read."""

    def __init__(self, path: Path) -> None:
        self.path, self.files = path, list[Path]()
        self.packed: dict[str, bytes] | None = None
        self.folder, first = (path, SUBMISSION) if path.is_dir() else (path.parent, path.name)
        if not path.is_dir() and path.suffix.lower() in SUFFIXES:
            self.folder, first, self.packed = path, SUBMISSION, read_archive(path)
            self.files.append(path)
        documents = self._read(first)
        self.lone: str | None = None
        """The file of the table, if the path names one and not a record."""
        if len(documents) == 1 and not (isinstance(documents[0], dict) and "data_file" in documents[0]):
            self.lone, documents = first, self._beside(first)
        where = Place(self.folder / SUBMISSION)
        self.listings = [validate(Listing, document, where) for document in documents]
        self.inline = {document.get("name"): document for document in documents if _is_table(document)}

    def _read(self, name: str) -> list[Any]:
        file = self.folder / name
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise error_at(self.path, f"the file '{name}' lies outside the record")
        if self.packed is None:
            self.files.append(file)
            return _documents(read_bytes(file), file)
        if (content := self.packed.get(str(PurePosixPath(name)))) is None:
            raise error_at(self.path, f"it holds no file '{name}'")
        return _documents(content, file)

    def _beside(self, name: str) -> list[Any]:
        """The submission that a lone table belongs to, which says whose it is and what its matrices are of."""
        if name != SUBMISSION and self.holds(SUBMISSION):
            documents = self._read(SUBMISSION)
            if any(
                isinstance(document, dict) and document.get("data_file") == name for document in documents
            ):
                return documents
        return []

    def holds(self, name: str) -> bool:
        """Return whether the record has a file of this name."""
        return name in self.packed if self.packed is not None else (self.folder / name).is_file()

    @property
    def names(self) -> list[str]:
        """The names of its tables."""
        return [self.lone] if self.lone else [listing.name for listing in self.listings if listing.name]

    def listing(self, name: str) -> Listing | None:
        """Return what the submission says of the table with this name or file, or None."""
        return next((listing for listing in self.listings if name in (listing.name, listing.data_file)), None)

    def proper_name(self, name: str | None) -> str:
        """Return the record's spelling of a table's name, or refuse it. None stands for the only table."""
        if name is None and len(self.names) != 1:
            listed = quoted(self.names[:8]) + ", …" * (len(self.names) > 8)
            raise InputError(
                f"{self.path} holds {len(self.names)} tables; choose one with `table:` ({listed})"
            )
        if name is None or (self.lone and self.listing(name) is self.listing(self.lone)):
            return self.names[0]
        if not self.lone and self.listing(name):
            return name
        return known_label(name, self.names, f"`table` of {self.path.name},")

    def document(self, name: str) -> tuple[Entries, str]:
        """Return the content of the table or resource with this name, and its description in the submission."""
        listing = self.listing(name)
        if listing and listing.name in self.inline:
            return self.inline[listing.name], listing.description or ""
        file = listing.data_file if listing and listing.data_file else name
        documents = self._read(file)
        if len(documents) > 1 or not isinstance(documents[0], Entries):
            cause = "expected one table, with independent_variables and dependent_variables"
            raise error_at(self.folder / file, cause)
        described = (other.resources[name] for other in self.listings if name in other.resources)
        return documents[0], (listing.description or "") if listing else next(described, "")

    def table(self, name: str) -> HepdataTable:
        """Return the table with this name, checked against HEPData's schema."""
        document, description = self.document(name)
        listing = self.listing(name)
        return read_table(document, name, description, listing.reactions if listing else [])

    def matrices(self, name: str) -> list[Matrix]:
        """Return the matrices in the table or resource with this name."""
        document, description = self.document(name)
        return read_matrices(document, name, description)

    @property
    def resources(self) -> list[str]:
        """The locations of all additional resources."""
        return [location for listing in self.listings for location in listing.resources]

    @property
    def experiment(self) -> str | None:
        """The first experiment that the record's comment names, if any."""
        comments = " ".join(listing.comment or "" for listing in self.listings)
        found = re.search(rf"\b({'|'.join(EXPERIMENTS)})\b", comments)
        return found[1] if found else None

    @property
    def source(self) -> str | None:
        """One name for the analysis, which lets overlapping bins and bases be noticed.

        Without one, it is taken to share events with all else of its experiment, which is the safer guess.
        """
        general = [listing for listing in self.listings if not listing.name]
        for location in (location for listing in general for location in listing.resources):
            if paper := re.search(r"arxiv\.org/abs/(\d{4}\.\d{4,5})", location):
                return f"arXiv:{paper[1]}"
        if self.experiment:
            return None
        return (self.folder if self.listings and not self.inline else self.path).absolute().name

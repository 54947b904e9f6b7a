"""Read, compare and write the CSV files of tests/reference/."""

import argparse
import csv
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

REFERENCE = Path(__file__).parent.parent / "tests" / "reference"


def parser(description: str) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument(
        "--dry-run", action="store_true", help="print the differences, and leave the file alone"
    )
    return result


def read_csv(name: str) -> list[list[str]]:
    """Return the rows, with the column names first and without comments."""
    lines = (REFERENCE / name).read_text(encoding="utf-8").splitlines()
    return list(csv.reader(line for line in lines if line and not line.startswith("#")))


def write_csv(name: str, header: str, rows: Iterable[Iterable[str]]) -> None:
    rows = list(rows)  # An error in a row must leave the file as it is.
    with (REFERENCE / name).open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"# {line}\n" for line in header.splitlines())
        csv.writer(file, lineterminator="\n").writerows(rows)


def stored(cells: Iterable[str], count: int) -> np.ndarray:
    """Return `count` numbers. Those that the file does not have yet are NaN."""
    return np.array([*(cell or "nan" for cell in cells), *["nan"] * count][:count], dtype=float)


def report(title: str, differences: Mapping[str, ArrayLike]) -> None:
    """Print the three names that differ most from the stored file."""
    largest = {
        name: np.nan_to_num(np.abs(values), posinf=np.inf).max() for name, values in differences.items()
    }
    names = sorted(largest, key=largest.get, reverse=True)[:3]
    print(f"{title}: {', '.join(f'{largest[name]:.1e} in {name}' for name in names)}")

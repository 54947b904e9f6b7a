"""A file of points in parameter space, for `bfit evaluate`."""

from pathlib import Path

from bfit.config.document import Place
from bfit.config.load import Config
from bfit.config.resolve import check_parameter
from bfit.config.table import Table, read_table
from bfit.errors import at


def read_points(file: Path, config: Config) -> Table:
    table = read_table(file, config.parameters)
    if config.theory_set:
        for name, column in zip(table.names, table.values.T, strict=True):
            for row in (column.argmin(), column.argmax()):
                with at(Place(file, table.lines[row], name)):
                    check_parameter(name, column[row], config.theory_set)
    return table

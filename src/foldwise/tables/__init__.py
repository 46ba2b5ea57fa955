"""From a file or a data frame to a design matrix, and back to CSV."""

from foldwise.tables.design import Design, build_design, read_role, read_target
from foldwise.tables.encoding import Encoding
from foldwise.tables.frames import as_table
from foldwise.tables.leaks import find_leaks
from foldwise.tables.reading import read_table
from foldwise.tables.table import Table
from foldwise.tables.writing import write_csv

__all__ = [
    "Design",
    "Encoding",
    "Table",
    "as_table",
    "build_design",
    "find_leaks",
    "read_role",
    "read_table",
    "read_target",
    "write_csv",
]

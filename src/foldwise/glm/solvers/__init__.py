"""The three strategies, and the one place that chooses among them."""

from typing import TYPE_CHECKING

from foldwise.errors import InputError
from foldwise.glm import matrix
from foldwise.glm.problem import Problem

if TYPE_CHECKING:
    from foldwise.glm.solvers.base import Solver

MAX_STORED_HESSIAN = 2048
_ROUND_BYTES = 2**30


def choose_strategy(problem: Problem) -> tuple[type["Solver"], int]:
    """The solver for a problem of this shape, and the most splits that it should take at once."""
    # Imported here, so that predicting from a saved model does not wait for numba.
    from foldwise.glm.solvers.gram import GramSolver
    from foldwise.glm.solvers.lockstep import LockstepSolver
    from foldwise.glm.solvers.working_sets import WorkingSetSolver

    n_rows, n_columns = problem.n_rows, problem.n_columns
    size = problem.n_outputs * (n_columns + 1 + len(problem.missing))
    least_squares = problem.family.quadratic and problem.n_outputs == 1
    if problem.shards.in_memory:
        X = problem.rows.X
        tall = size <= max(64, n_rows if least_squares else n_rows * problem.n_outputs / 3)
        # Below a few entries in a hundred, walking the entries beats BLAS on blocks of rows.
        scattered = matrix.is_sparse(X) and 32 * X.nnz < X.shape[0] * (n_columns - 64)
        if not tall or scattered or size > MAX_STORED_HESSIAN // (1 if least_squares else 2):
            return WorkingSetSolver, 16
    elif not problem.family.separable:
        raise InputError(
            "A Cox model cannot be streamed, because each event is compared with every row still "
            "at risk. Load the data, or a sample of it, into memory."
        )
    elif n_columns >= n_rows or size > MAX_STORED_HESSIAN:
        raise InputError(
            f"Streaming needs more rows than columns and at most {MAX_STORED_HESSIAN:,} "
            f"coefficients, but there are {n_rows:,} rows and {size:,} coefficients. "
            "Load the data into memory, or use fewer columns."
        )
    # Each split holds a cell's cross-products, a Hessian and its factor.
    most = min(max(_ROUND_BYTES // (24 * size**2), 10), 64 if least_squares else 24)
    return GramSolver if least_squares else LockstepSolver, most

"""Connecting to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from foldwise.errors import InputError, import_extra

CONNECT_SECONDS = 3
WORKER_SECONDS = 60


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Within the block, streamed fits run on the workers of the scheduler at `address`."""
    distributed = import_extra("distributed", extra="dask", purpose="Using a cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. Check that it "
            "is running, and give the address that it printed, as in tcp://HOST:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The scheduler at {address} has had no workers for {WORKER_SECONDS} seconds. "
                f"Start some with: dask worker {address}"
            ) from error
        yield

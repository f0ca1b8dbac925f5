"""What every script shares: thread limits, a log, and errors that a user can act on.

A script defines `main(snakemake)` and ends with `run(main, globals())`.
"""

import gc
import json
import logging
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

from threadpoolctl import threadpool_limits

from sparseauc.core.artifacts import write_text
from sparseauc.core.errors import ArtifactError, DataWarning, InputError
from sparseauc.core.limits import within_memory


class Job(Protocol):
    """A rule's instance, as Snakemake hands it to a script. Its lists also have named members."""

    rule: str
    threads: int
    config: dict[str, Any]
    input: Any
    output: Any
    params: Any
    wildcards: Any
    log: Sequence[str]


# Messages sent here reach the terminal as well as the job's log.
console = logging.getLogger("console")


def progress_reporter(title: str, every: float = 20.0) -> Callable[[str], None]:
    """A function that passes on at most one message every `every` seconds.

    The messages reach the job's log, and the console only if that is a terminal.
    """
    logger = console if sys.stderr.isatty() else logging.getLogger()
    started = last = time.monotonic()

    def report(message: str) -> None:
        nonlocal last
        if time.monotonic() - last >= every:
            last = time.monotonic()
            logger.info("%s: %s (%.0f s)", title, message, last - started)

    return report


def record_lookup(job: Job, files: Sequence[str | Path], reason: str | None, **more: Any) -> None:
    """Write where a job found or downloaded some files, or why it could not."""
    found = {"files": list(map(str, files)), "reason": reason, "attempt": job.params.attempt}
    write_text(json.dumps(found | more), job.output[0])


def run(main: Callable[[Job], None], script_globals: dict[str, Any]) -> None:
    """Call `main` with the job that Snakemake put in the script's globals, if there is one."""
    job = script_globals.get("snakemake")
    if job is None:
        return
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = str(job.threads)
    os.environ["MPLBACKEND"] = "Agg"
    logging.basicConfig(
        filename=job.log[0], filemode="w", level=logging.INFO, format="%(asctime)s %(message)s"
    )
    logging.raiseExceptions = False  # on a full disk, the artifact's error is the one to show
    logging.captureWarnings(True)
    logging.getLogger("fontTools").setLevel(logging.WARNING)
    console.addHandler(logging.StreamHandler())
    try:
        with threadpool_limits(job.threads), within_memory(f"Rule {job.rule}", "Raise the limit."):
            main(job)
        gc.freeze()  # spares the exit a sweep of every imported module
    except (InputError, ArtifactError) as error:
        console.error("Error: %s", error)
        sys.exit(1)
    except Exception:
        console.error(traceback.format_exc())
        sys.exit(1)


@contextmanager
def shown_warnings() -> Iterator[list[str]]:
    """Show each `DataWarning` of the block once, and list them when the block ends."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        try:
            yield messages
        finally:
            messages += dict.fromkeys(
                str(w.message) for w in caught if issubclass(w.category, DataWarning)
            )
            for message in messages:
                console.warning("Warning: %s", message)

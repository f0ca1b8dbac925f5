"""What profiles/default sets for a run on this machine."""

import os
import shutil
import threading
from argparse import ArgumentParser

from sparseauc.core.limits import usable_cores, usable_memory_mb


def is_local_run() -> bool:
    """False with a profile or an executor of the user's: the default profile would overrule it."""
    parser = ArgumentParser(add_help=False)
    parser.add_argument("--profile", default=os.environ.get("SNAKEMAKE_PROFILE", "none"))
    parser.add_argument("--executor", "-e", default="local")
    asked = parser.parse_known_args()[0]
    return asked.profile == "none" and asked.executor == "local"


def totals() -> dict[str, int]:
    """Snakemake trusts --cores, and ignores a resource that has no total."""
    gpu = {"gpu": 1} if shutil.which("nvidia-smi") else {}
    return {"cpus": usable_cores(), "mem_mb": int(0.85 * usable_memory_mb()), **gpu}


def unlimited_rate() -> str:
    """A value of --max-jobs-per-timespan that costs a long run nothing.

    Snakemake 9.27 schedules again one timespan after every round, so at the default of a second
    the rounds multiply with each finished job, until they take a core. Timers of an hour do not,
    but Python would wait for them at exit, so they are cancelled then.

    The timers come from `JobScheduler._schedule_reevalutation`, and the option has no value that
    turns the limiter off. https://github.com/snakemake/snakemake/pull/3744 reports the scheduler's
    needless rounds under a rate limit.
    """

    def cancel_timers() -> None:
        threading.main_thread().join()
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()

    threading.Thread(target=cancel_timers, daemon=True).start()
    return "1000000/1h"

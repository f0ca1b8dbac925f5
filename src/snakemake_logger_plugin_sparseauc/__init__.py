"""The workflow's console, as a Snakemake logger plug-in. profiles/default turns it on.

A run shows progress and warnings, and ends with what it built. Snakemake's own account goes to its
log, and also to the console under -p, --verbose, --quiet or a dry run.
"""

import sys
from logging import WARNING, LogRecord
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from snakemake_logger_plugin_sparseauc import summary

_RUNNING = "Running. Snakemake's own output, which -p shows, is in .snakemake/log/"


class LogHandler(LogHandlerBase):
    """Follows Snakemake's events. A record with the attribute `closing` waits for the end."""

    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        self.jobs: dict[int, Any] = {}
        self.finished: list[Any] = []
        self.failed: dict[int, Any] = {}
        self.notes: list[str] = []
        self.progress: summary.Progress | None = None

    @property
    def writes_to_stream(self) -> bool:
        """False keeps Snakemake's own console."""
        asked = self.common_settings
        return not any(
            (asked.printshellcmds, asked.verbose, asked.debug_dag, asked.quiet, asked.dryrun)
        )

    def show(self, *lines: str) -> None:
        """Print, unless --quiet forbids it."""
        if lines and not self.common_settings.quiet:
            print(*lines, sep="\n", file=sys.stderr, flush=True)

    def emit(self, record: LogRecord) -> None:
        facts, event = vars(record), getattr(record, "event", None)
        if event == LogEvent.JOB_INFO:
            self.jobs[facts["jobid"]] = record
        elif event == LogEvent.JOB_FINISHED and facts["job_id"] in self.jobs:
            self.finished.append(self.jobs[facts["job_id"]])
            self.failed.pop(facts["job_id"], None)
        elif event == LogEvent.JOB_ERROR:
            self.failed[facts["jobid"]] = record
        # On macOS every job's benchmark lacks its memory and CPU time, and warns of that.
        if not self.writes_to_stream or record.module == "benchmark":
            return
        if "closing" in facts:
            self.notes.append(record.getMessage())
        elif event == LogEvent.RUN_INFO and not self.progress:
            self.progress = summary.Progress(self.show)
            self.show(_RUNNING)
        elif event == LogEvent.PROGRESS and self.progress:
            self.progress.update(facts["done"], facts["total"])
        elif record.levelno >= WARNING or not (self.progress or event or "quietness" in facts):
            self.show(self.format(record))

    def close(self) -> None:
        """Snakemake calls this after the last event."""
        failures = [summary.failure(job.rule_name, job.log) for job in self.failed.values()]
        if not self.common_settings.dryrun:
            self.show(*summary.closing_lines(self.finished, self.notes), *failures)
        self.finished, self.notes, self.failed = [], [], {}
        super().close()

"""A job's progress on disk, so that stopping it loses little."""

import json
import logging
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from sparseauc.core.artifacts import atomic_path
from sparseauc.core.digests import file_digest

log = logging.getLogger(__name__)


@dataclass
class Checkpoint:
    """Named states, a file each in `folder`. `key` stands for all of the job's inputs."""

    folder: Path
    key: str
    seconds: float = 40
    saved_at: float = field(default_factory=time.monotonic)

    @classmethod
    def beside(
        cls, output: str, settings: Iterable[Any], inputs: Iterable[str], seconds: float
    ) -> "Checkpoint":
        """The checkpoint of the job that writes `output` from `settings` and the `inputs` files."""
        key = json.dumps([list(settings), list(map(file_digest, inputs))], sort_keys=True)
        return cls(Path(output).with_suffix(".checkpoint"), key, seconds)

    def load(self, name: str) -> Any:
        """A saved state, or None if it is missing, damaged or from other inputs."""
        path = self.folder / f"{name}.pt"
        if not path.exists():
            return None
        try:
            saved = torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:  # a damaged pickle can raise nearly anything
            log.warning("%s is damaged (%s); starting again.", path, type(error).__name__)
            return None
        return saved["state"] if saved["key"] == self.key else None

    def save(self, name: str, state: Any, now: bool = False) -> None:
        """Write a state atomically: `now`, or if nothing was written for `seconds`."""
        if now or time.monotonic() - self.saved_at >= self.seconds:
            with atomic_path(self.folder / f"{name}.pt") as partial, open(partial, "wb") as stream:
                torch.save({"key": self.key, "state": state}, stream)
            self.saved_at = time.monotonic()

    def map(self, name: str, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """`function` of each item, going on from the last one saved."""
        results = self.load(name) or []
        for item in items[len(results) :]:
            results.append(function(item))
            self.save(name, results, now=len(results) == len(items))
        return results

    def remove(self) -> None:
        """Delete every state."""
        shutil.rmtree(self.folder, ignore_errors=True)

"""Where a result was computed: the commit of the code, and the processor."""

import platform
import re
import shutil
import subprocess
from pathlib import Path

_CHECKOUT = Path(__file__).parents[3]


def commit() -> str:
    """The checkout's commit, marked if files were edited since. An installed wheel has none."""
    if not ((_CHECKOUT / ".git").exists() and shutil.which("git")):
        return "unknown"
    command = ["git", "describe", "--always", "--dirty= (edited)", "--exclude=*"]
    done = subprocess.run(command, cwd=_CHECKOUT, capture_output=True, text=True)
    return done.stdout.strip() or "unknown"


def processor() -> str:
    """The CPU's model where Linux names it, else its architecture."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.machine()

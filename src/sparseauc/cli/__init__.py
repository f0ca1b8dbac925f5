"""The `sparseauc` command. Each verb's module is imported only when it is asked for."""

import os
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from sparseauc import __version__
from sparseauc.cli.arguments import make_parser
from sparseauc.cli.outputs import check_files
from sparseauc.core.limits import within_memory

USAGE = make_parser().format_help()


def pipeline_root() -> Path:
    """The folder of the Snakefile: inside an installed package, or the checkout."""
    package = Path(__file__).parents[1]
    return package / "pipeline" if (package / "pipeline").is_dir() else package.parents[1]


def _shipped(argument: str, root: Path) -> str:
    option, equals, path = (
        argument.rpartition("=") if argument.startswith("--") else ("", "", argument)
    )
    is_ours = path.startswith(("config/", "workflow/profiles/")) and (root / path).exists()
    return f"{option}{equals}{root / path}" if is_ours and not Path(path).exists() else argument


def _one_line(message: object) -> str:
    return " ".join(str(message).splitlines())


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    wipe = "\r\x1b[K" if sys.stderr.isatty() else ""  # a progress bar may be on the line
    print(f"{wipe}warning: {_one_line(message)}", file=sys.stderr)


def _run_verb(options: Namespace) -> None:
    try:
        check_files(options)
        verb = import_module(f"{__name__}.{options.verb}")
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            with within_memory("This", "Raise the limit, or take fewer rows or columns."):
                verb.main(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `sparseauc predict ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except (ValueError, OSError, MemoryError) as error:
        sys.exit(f"sparseauc {options.verb}: error: {_one_line(error) or 'out of memory.'}")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command on `arguments`, by default those of the process."""
    command, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    root = pipeline_root()
    if command == "run":
        from snakemake.cli import main as snakemake

        snakemake(["--snakefile", str(root / "Snakefile"), *(_shipped(a, root) for a in rest)])
    elif command == "path":
        print(root)
    elif command == "--version":
        print(__version__)
    elif command in ("-h", "--help"):
        print(USAGE, end="")
    else:
        if arguments is None:  # an exit, unlike a kill, removes what was half written
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        _run_verb(make_parser().parse_args([command, *rest]))

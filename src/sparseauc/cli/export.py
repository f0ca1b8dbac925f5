"""`sparseauc export`: a saved model as SQL or ONNX."""

import sys
from argparse import Namespace

from sparseauc.core.artifacts import atomic_path
from sparseauc.core.errors import InputError
from sparseauc.estimators import load


def main(options: Namespace) -> None:
    """Print or write the export."""
    if options.onnx and not options.output:
        raise InputError("--onnx needs a file to write: -o model.onnx")
    if options.onnx and (options.table or options.keep or options.alert or options.reasons):
        raise InputError("--table, --keep, --alert and --reasons go with --sql.")
    if options.sql is not None and not options.table:
        raise InputError("--sql needs the name of the table to score: --table claims")
    model = load(options.model)
    if options.onnx:
        content = model.to_onnx().SerializeToString()
    else:
        sql = model.to_sql(
            options.table,
            options.sql,
            **{key: getattr(options, key) for key in ("keep", "alert", "reasons", "wording")},
        )
        content = f"{sql}\n".encode()
    if not options.output:
        sys.stdout.buffer.write(content)
        return
    with atomic_path(options.output) as partial:
        partial.write_bytes(content)

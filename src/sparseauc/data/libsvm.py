"""LIBSVM text: `label index:value ...`, with `qid:` fields and `#` comments ignored."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy
from numpy.typing import NDArray

from sparseauc.core.arrays import Matrix
from sparseauc.core.errors import InputError
from sparseauc.core.limits import require_room
from sparseauc.data.text import Block, stream_blocks

MAX_FEATURES = 100_000_000

_MEMORY_PER_BYTE = 6  # of text: an index and a value may take four
_BLOCK_BYTES = 1 << 22
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
_PAIR = rf"^\d+:{_NUMBER}$"
_ROW = re.compile(r"\s*([^\s:,;]+\s+)?(qid:\d+\s+)?\d+:[^\s:;]+(\s+\d+:\S*)*\s*")


@dataclass(frozen=True)
class LibsvmRows:
    """A file as written: column j of `X` is index j, whether or not the file uses index 0."""

    X: Matrix
    labels: Any  # Arrow strings, null where a row has no label
    lines: NDArray[np.int64]

    @property
    def first_index(self) -> int:
        """1, as the format has it, unless the file uses index 0."""
        return int(self.X.indices.min(initial=1))

    def columns(self, first_index: int, n_features: int) -> Matrix:
        """`select_columns` of the rows, in the type that says where their indices start."""
        from sparseauc.data.sparse_rows import indexed_from  # tables are read without SciPy

        return indexed_from(first_index, select_columns(self.X, first_index, n_features))


def looks_like_libsvm(text: str) -> bool:
    """Whether one of the first lines holds index:value pairs and nothing else after its label."""
    for line in text[: 1 << 16].split("\n"):
        line = line.partition("#")[0]
        if len(line.split()) > 1 or re.search("[:,;]", line):
            return _ROW.fullmatch(line) is not None or bool(re.search(r"\s\d+:\S+\s+\d+:", line))
    return False


def _refuse(wrong: Any, path: str | Path, lines: NDArray, tokens: Any, cause: str) -> None:
    if np.any(wrong):
        at = np.flatnonzero(wrong)[0]
        token = str(tokens[int(at)].as_py() or "")[:40]
        raise InputError(f"{path}, line {lines[at]}: {token!r} {cause}.")


def _tokens(block: str) -> tuple[Any, NDArray]:
    """The words of a block of lines, and for each the position of its line."""
    if "#" in block:
        block = re.sub("#.*", "", block)
    if "qid:" in block:
        block = re.sub(r"(?<!\S)qid:\d+", "", block)
    lines = pc.split_pattern(pa.array([block.replace("−", "-")], pa.large_string()), "\n")
    split = pc.utf8_split_whitespace(lines.flatten())
    words = split.flatten()
    filled = pc.not_equal(words, "")
    return words.filter(filled), pc.list_parent_indices(split).filter(filled).to_numpy()


def _entries(pairs: Any, lines: NDArray, path: str | Path) -> tuple[NDArray, NDArray]:
    malformed = pc.invert(pc.match_substring_regex(pairs, _PAIR))
    _refuse(malformed, path, lines, pairs, "is not index:value, a whole number and a finite one")
    numbers = pc.split_pattern(pairs, ":").flatten().cast(pa.float64()).to_numpy()
    indices, values = numbers[::2], numbers[1::2]
    too_far = f"has an index above the limit of {MAX_FEATURES:,} features"
    _refuse(indices > MAX_FEATURES, path, lines, pairs, too_far)
    _refuse(np.abs(values) > np.finfo(np.float32).max, path, lines, pairs, "overflows float32")
    indices = indices.astype(np.int32)
    keys = lines * (MAX_FEATURES + 1) + indices
    if np.any(keys[1:] <= keys[:-1]):
        order = np.argsort(keys, kind="stable")
        repeated = np.diff(keys[order], prepend=-1) == 0
        _refuse(repeated, path, lines, pairs.take(order), "repeats an index of its row")
        indices, values = indices[order], values[order]
    return indices, values.astype(np.float32)


def _parse_block(block: str, first_line: int, path: str | Path) -> tuple[Any, ...]:
    words, positions = _tokens(block)
    lines = positions + first_line
    opens_row = np.diff(lines, prepend=0) > 0
    is_label = opens_row & ~np.asarray(pc.match_substring(words, ":"))
    indices, values = _entries(words.filter(~is_label), lines[~is_label], path)
    starts = np.flatnonzero(opens_row)
    counts = np.diff(starts, append=lines.size) - is_label[starts]
    labels = words.take(pa.array(starts, mask=~is_label[starts]))
    return labels, lines[starts], counts, indices, values


def parse_libsvm(blocks: Iterable[Block], path: str | Path) -> LibsvmRows:
    """Parse some blocks of `path`. Indices may come in any order, but only once a row."""
    parts, n_bytes = [], 0
    for line, text in blocks:
        require_room(path, n_bytes := n_bytes + _MEMORY_PER_BYTE * len(text), partly_read=True)
        parts.append(_parse_block(text, line, path))
    if not any(len(part[0]) for part in parts):
        raise InputError(f"{path}: the file has no rows.")
    labels, *rest = zip(*parts, strict=True)
    lines, counts, indices, values = map(np.concatenate, rest)
    shape = (lines.size, int(indices.max(initial=0)) + 1)
    X = scipy.sparse.csr_matrix((values, indices, np.r_[0, np.cumsum(counts)]), shape)
    return LibsvmRows(X, pa.concat_arrays(labels), lines)


def select_columns(X: Matrix, first_index: int, n_features: int) -> Any:
    """`n_features` columns from `first_index` on: padded with zeros, or cut, as needed."""
    wide = (X.shape[0], max(X.shape[1], first_index + n_features))
    X = scipy.sparse.csr_matrix((X.data, X.indices, X.indptr), wide)
    return X[:, first_index : first_index + n_features]


def read_libsvm(path: str | Path, n_features: int | None = None) -> tuple[Any, NDArray[np.float64]]:
    """CSR float32 rows and their numeric labels. Index 1 is column 0, unless index 0 occurs.

    With `n_features`, a narrower file is padded and a wider one refused.
    """
    rows = parse_libsvm(stream_blocks(path, None, _BLOCK_BYTES), path)
    numeric = pc.match_substring_regex(rows.labels, f"^{_NUMBER}$").fill_null(False)
    _refuse(pc.invert(numeric), path, rows.lines, rows.labels, "is not a numeric label")
    width = rows.X.shape[1] - rows.first_index
    if n_features is not None and width > n_features:
        row = np.searchsorted(rows.X.indptr, rows.X.indices.argmax(), side="right") - 1
        raise InputError(
            f"{path}, line {rows.lines[row]}: index {rows.X.shape[1] - 1} lies beyond the "
            f"{n_features} features expected."
        )
    X = select_columns(rows.X, rows.first_index, n_features or width)
    return X, np.array(rows.labels.cast(pa.float64()))

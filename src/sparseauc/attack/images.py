"""Read labelled images from folders and archives, and deal them into disjoint splits."""

import hashlib
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from PIL import Image, ImageOps

from sparseauc.core.artifacts import read_metadata, read_table, write_table
from sparseauc.core.errors import InputError

# Dealt in this order, so that resizing a later split never changes the evaluation images.
SPLITS = ("evaluate", "tune", "fit", "finetune")
_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)
_DAMAGED = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Images:
    """Pixels of shape (n, side, side, 3) in uint8, labels 0 and 1, and where each came from."""

    pixels: NDArray[np.uint8]
    labels: NDArray[np.int64]
    names: list[str]

    def write(self, path: str | Path, **metadata: Any) -> None:
        pixels = pa.array([image.tobytes() for image in self.pixels], pa.large_binary())
        write_table({"name": self.names, "label": self.labels, "pixels": pixels}, path, **metadata)

    @classmethod
    def read(cls, path: str | Path) -> "Images":
        table = read_table(path)
        flat = np.stack([np.frombuffer(row.as_buffer(), np.uint8) for row in table["pixels"]])
        side = round((flat.shape[1] / 3) ** 0.5)
        labels = np.array(table["label"].to_pylist())
        return cls(flat.reshape(-1, side, side, 3), labels, table["name"].to_pylist())


def read_perturbations(path: str | Path, column: str = "delta") -> NDArray[np.float32]:
    """What a search stored, of shape (samples, 3, side, side)."""
    return read_table(path)[column].to_numpy().copy().reshape(read_metadata(path)["shape"])


def _is_image(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")


def _members(source: Path) -> Iterator[tuple[str, bytes]]:
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if _is_image(path.name) and not path.is_dir():
                try:
                    content = path.read_bytes()
                except OSError:  # a dangling link, say: reported with the corrupt files
                    content = b""
                yield path.relative_to(source).as_posix(), content
    elif source.suffix.lower() == ".zip":
        with zipfile.ZipFile(source) as archive:
            yield from (
                (name, archive.read(name)) for name in filter(_is_image, archive.namelist())
            )
    else:
        with tarfile.open(source) as bundle:
            for member in bundle:
                if member.isfile() and _is_image(member.name):
                    yield member.name, bundle.extractfile(member).read()  # type: ignore[union-attr]


def _labelled(sources: Sequence[Path], classes: Sequence[str]) -> Iterator[tuple[str, int, bytes]]:
    """Images below a folder named after a class, in any case, singular or plural."""
    labels = {f"{name.lower()}{s}": i for s in ("s", "") for i, name in enumerate(classes)}
    for source in sources:
        try:
            for member, content in _members(source):
                name = f"{source.name}/{member}"
                folders = [part for part in name.lower().split("/")[:-1] if part in labels]
                if folders:
                    yield name.encode(errors="replace").decode(), labels[folders[-1]], content
        except _DAMAGED as error:
            cause = str(error).splitlines()[0].rstrip(":")
            raise InputError(f"{source}: not a folder or a sound zip or tar ({cause}).") from error


def _decode(content: bytes) -> Image.Image:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
    if image.mode.startswith("I;16"):  # converting would clip at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert("RGB")


def _survey(
    sources: Sequence[Path], classes: Sequence[str]
) -> tuple[list[list[int]], list[str], int]:
    """Each class's usable images by position, in the order of their digests; and what was left."""
    found: list[list[tuple[bytes, int]]] = [[], []]
    corrupt, seen, duplicates = [], set(), 0
    for position, (name, label, content) in enumerate(_labelled(sources, classes)):
        try:
            picture = hashlib.sha256(_decode(content).tobytes()).digest()
        except _UNREADABLE:
            corrupt.append(name)
            continue
        if picture in seen:
            duplicates += 1
            continue
        seen.add(picture)
        found[label].append((hashlib.sha256(content).digest(), position))
    return [[position for _, position in sorted(own)] for own in found], corrupt, duplicates


def split_images(
    sources: Sequence[Path], classes: Sequence[str], sizes: Mapping[str, int], side: int
) -> tuple[dict[str, Images], list[str], int]:
    """Balanced, disjoint splits; the names of the corrupt files; the number of repeated pictures.

    The deal depends on the files' contents alone, not on their names or order. An image is
    cropped to its central square and resized.
    """
    usable, corrupt, duplicates = _survey(sources, classes)
    labels = {split: np.arange(sizes[split]) % 2 for split in SPLITS}
    places: dict[int, tuple[str, int]] = {}
    for label, positions in enumerate(usable):
        slots = [(s, row) for s in SPLITS for row in range(label, sizes[s], 2)]
        if len(positions) < len(slots):
            raise InputError(
                f"{', '.join(map(str, sources))}: attack.splits needs {len(slots)} images in "
                f"folders named {classes[label]!r}, and there are {len(positions)} (both classes: "
                f"{len(corrupt)} corrupt, {duplicates} repeated). Lower attack.splits or check "
                f"attack.images.classes."
            )
        places.update(zip(positions, slots, strict=False))
    splits = {
        s: Images(np.empty((sizes[s], side, side, 3), np.uint8), labels[s], [""] * sizes[s])
        for s in SPLITS
    }
    for position, (name, _, content) in enumerate(_labelled(sources, classes)):
        if position in places:
            split, row = places[position]
            splits[split].pixels[row] = np.asarray(ImageOps.fit(_decode(content), (side, side)))
            splits[split].names[row] = name
    return splits, corrupt, duplicates

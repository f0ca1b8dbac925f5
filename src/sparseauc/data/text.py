"""The text of a file, whatever its compression, encoding and line ends."""

import codecs
import json
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from sparseauc.core.errors import InputError
from sparseauc.core.limits import require_room

_MEMORY_PER_BYTE = 8  # peak memory of a reader, for each byte of text
_BLOCK = 1 << 24

Block = tuple[int, str]  # whole lines without their last "\n", after the number of the first


def _only_member(archive: zipfile.ZipFile, path: str | Path) -> zipfile.ZipInfo:
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise InputError(f"{path}: an office document, but not .xlsx. Save it as .xlsx or CSV.")
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise InputError(f"{path}: holds {len(members)} files. Unpack it and name one of them.")
    if members[0].flag_bits & 1:
        raise InputError(f"{path}: the archive has a password. Unpack it first.")
    return members[0]


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[IO[bytes], int]]:
    """The decompressed stream, and the least that it will yield. Content decides, not the name."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(open(path, "rb"))
            if file.peek(4).startswith(b"\xd0\xcf\x11\xe0"):
                raise InputError(f"{path}: an .xls or locked workbook. Save it as .xlsx or CSV.")
            if file.peek(4).startswith(b"PK\x03\x04"):
                archive = stack.enter_context(zipfile.ZipFile(file))
                member = _only_member(archive, path)
                yield stack.enter_context(archive.open(member)), member.file_size
            else:
                file.raw.name = ""  # type: ignore[attr-defined]  # or xopen trusts its suffix
                yield stack.enter_context(xopen(file, "rb", threads=0)), Path(path).stat().st_size
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{path}: cannot read: {error.strerror}.") from error
    except NotImplementedError as error:
        raise InputError(f"{path}: {error}. Unpack it first.") from error
    except (InputError, MemoryError, UnicodeError, Warning):
        raise
    except Exception as error:  # each decompressor has a class of its own
        raise InputError(f"{path}: truncated or damaged ({error}). Get a new copy.") from error


def read_head(path: str | Path, size: int) -> bytes:
    """The first `size` bytes of the decompressed content."""
    with _opened(path) as (stream, _):
        return bytes(stream.read(size))


def read_bytes(path: str | Path) -> bytearray:
    """The decompressed content, unless it is too large to parse in memory."""
    content = bytearray()
    with _opened(path) as (stream, size):
        require_room(path, _MEMORY_PER_BYTE * size)
        while block := stream.read(_BLOCK):
            content += block
            require_room(path, _MEMORY_PER_BYTE * len(content), partly_read=True)
    return content


def _tidied(text: str, path: str | Path, line: int) -> str:
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line += text.count("\n", 0, text.index("\0"))
        raise InputError(
            f"{path}, line {line}: a NUL byte. Expected LIBSVM, delimited text, Parquet or .xlsx."
        )
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def stream_blocks(path: str | Path, encoding: str | None, size: int) -> Iterator[Block]:
    """Runs of whole lines of about `size` bytes. Unless they are Unicode, name their `encoding`."""
    encoding = encoding or json.detect_encoding(read_head(path, 4))  # which UTF, by its first bytes
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f"{path}: unknown `encoding` {encoding!r}.") from error
    line, rest = 1, ""
    with _opened(path) as (stream, _):
        while (content := stream.read(size)) or rest:
            try:
                text = rest + decoder.decode(content, final=not content)
            except UnicodeDecodeError as error:
                line += error.object.count(b"\n", 0, error.start)
                raise InputError(
                    f"{path}, line {line}: not valid {error.encoding}. Set `encoding` to the "
                    f"file's: 'cp1252' in western Europe and the Americas, or 'cp1250', 'cp1251', "
                    f"'gbk' or 'shift_jis', say."
                ) from error
            end = (text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1) if content else None
            text, rest = text[:end], text[end:] if content else ""
            require_room(path, _MEMORY_PER_BYTE * len(rest), partly_read=True)
            if text := _tidied(text, path, line):
                yield line, text.removesuffix("\n")
                line += text.count("\n")

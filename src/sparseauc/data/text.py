"""The text of a file, whatever its compression, encoding and line ends."""

import codecs
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from bs4 import UnicodeDammit
from bs4.dammit import EncodingDetector
from xopen import xopen

from sparseauc.core.errors import InputError, warn
from sparseauc.core.limits import require_room

MEMORY_PER_BYTE = 8  # peak memory of a reader, for each byte of text
_BLOCK = 1 << 24

Block = tuple[int, str]  # whole lines without their last "\n", after the number of the first


def _only_member(archive: zipfile.ZipFile, path: str | Path) -> zipfile.ZipInfo:
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise InputError(f"{path}: an office document, but no .xlsx. Save it as that, or as CSV.")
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
        require_room(path, MEMORY_PER_BYTE * size)
        while block := stream.read(_BLOCK):
            content += block
            require_room(path, MEMORY_PER_BYTE * len(content), partly_read=True)
    return content


def _guessed(content: bytes) -> tuple[str, str | None]:
    """The text, and the encoding that was assumed if it is not Unicode."""
    found = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    assumed = found.original_encoding or "utf-8"
    is_unicode = assumed.startswith("utf") and not (
        content and found.contains_replacement_characters
    )
    return found.unicode_markup or "", None if is_unicode else assumed


def _warn_of(assumed: str, path: str | Path) -> None:
    warn(
        f"{path}: not valid Unicode, so it was read as {assumed}. If its text looks wrong, "
        f"set `encoding`, such as to 'cp1251', 'shift_jis' or 'gbk'."
    )


def _tidied(text: str, path: str | Path, line: int = 1) -> str:
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line += text.count("\n", 0, text.index("\0"))
        raise InputError(
            f"{path}, line {line}: a NUL byte. Expected LIBSVM, delimited text, Parquet or .xlsx; "
            f"for UTF-16 without a byte-order mark, set `encoding`."
        )
    return text.removeprefix("\ufeff").removesuffix("\x1a")


def read_text(path: str | Path, encoding: str | None = None) -> str:
    """The content as text with "\\n" line ends. Unless it is Unicode, name its `encoding`."""
    content = bytes(read_bytes(path))
    if encoding:
        with _decoding(encoding, path):
            return _tidied(content.decode(encoding), path)
    text, assumed = _guessed(content)
    text = _tidied(text, path)
    if assumed:
        _warn_of(assumed, path)
    return text


@contextmanager
def _decoding(encoding: str, path: str | Path, lines_before: int = 0) -> Iterator[None]:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise InputError(f"{path}: unknown `encoding` {encoding!r}.") from error
    try:
        yield
    except UnicodeDecodeError as error:
        line = lines_before + error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not valid {encoding}: {error.reason}.") from error


def line_blocks(text: str, size: int = 1 << 22) -> Iterator[str]:
    """Consecutive runs of whole lines, of about `size` characters, without their last "\\n"."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + size)
        end = len(text) - text.endswith("\n") if end < 0 else end
        yield text[start:end]
        start = end + 1


def numbered_blocks(text: str) -> Iterator[Block]:
    """`line_blocks`, each with the number of its first line."""
    line = 1
    for block in line_blocks(text):
        yield line, block
        line += block.count("\n") + 1


def stream_blocks(path: str | Path, encoding: str | None, size: int) -> Iterator[Block]:
    """The `numbered_blocks` of `read_text`, holding about `size` bytes at a time."""
    encoding = encoding or EncodingDetector.strip_byte_order_mark(read_head(path, 4))[1]
    with _decoding(encoding or "latin-1", path):  # Latin-1 keeps each byte, for `_guessed`
        decoder = codecs.getincrementaldecoder(encoding or "latin-1")()
    line, rest, is_told = 1, "", False
    with _opened(path) as (stream, _):
        while (content := stream.read(size)) or rest:
            with _decoding(encoding or "latin-1", path, line - 1):
                text = rest + decoder.decode(content, final=not content)
            end = (text.rfind("\n") + 1 or text.rstrip("\r").rfind("\r") + 1) if content else None
            text, rest = text[:end], text[end:] if content else ""
            require_room(path, MEMORY_PER_BYTE * len(rest), partly_read=True)
            if not encoding and not text.isascii():
                text, assumed = _guessed(text.encode("latin-1"))
                if assumed and not is_told:
                    is_told = True
                    _warn_of(assumed, path)
            if text := _tidied(text, path, line):
                yield line, text.removesuffix("\n")
                line += text.count("\n")

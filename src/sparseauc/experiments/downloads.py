"""Fetching one file, with mirrors, retries, progress and a checksum."""

import shutil
import socket
import ssl
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.util import create_urllib3_context

from sparseauc.core.artifacts import atomic_path
from sparseauc.core.digests import file_digest
from sparseauc.core.errors import InputError, unknown_name
from sparseauc.experiments.jobs import console

# LIBSVM's certificate chain lacks a Subject Key Identifier, which Python 3.13 insists on.
LENIENT_ORIGINS = ["https://www.csie.ntu.edu.tw/"]
_PROBE_SECONDS = 3
_CONNECT_AND_READ_SECONDS = (20, 60)
_PROGRESS_SECONDS = 10


class _LenientAdapter(HTTPAdapter):
    """Verifies the chain and the host's name as Python 3.12 does, without the strict profile."""

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        context = create_urllib3_context()
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return host, {**pool, "ssl_context": context}


def _session() -> requests.Session:
    session = requests.Session()
    for origin in LENIENT_ORIGINS:
        session.mount(origin, _LenientAdapter())
    return session


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


@cache
def _origin_obstacle(origin: str) -> str | None:
    try:
        with _session() as session:
            session.head(origin + "/", timeout=_PROBE_SECONDS)
    except OSError as error:
        for cause in _causes(error):
            if isinstance(cause, socket.gaierror | ConnectionRefusedError):
                return f"{origin} cannot be reached ({cause})"
    return None


def host_obstacle(url: str) -> str | None:
    """The error if a URL's host has no address or refuses connections, else None.

    A slow host, or any other fault, is left to the download and its retries.
    """
    parts = urlsplit(url)
    return _origin_obstacle(f"{parts.scheme}://{parts.netloc}")


def _transfer(url: str, path: Path) -> None:
    """Show progress at most every ten seconds and, if the size is known, every quarter."""
    with _session() as session, open(path, "wb") as file:
        response = session.get(url, stream=True, timeout=_CONNECT_AND_READ_SECONDS)
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        console.info("Downloading %s%s", url, f" ({size / 1e6:,.1f} MB)" if size else "")
        shown_at, shown_bytes = time.monotonic(), 0
        for chunk in response.iter_content(2**16):
            file.write(chunk)
            done, now = response.raw.tell() or file.tell(), time.monotonic()
            if now - shown_at >= _PROGRESS_SECONDS and done - shown_bytes >= size / 4:
                shown_at, shown_bytes = now, done
                share = f", {done / size:.0%}" if size else ""
                console.info("  %s: %.1f MB%s", url.rpartition("/")[2], done / 1e6, share)


def unpack(path: Path, member: str) -> None:
    """Replace a zip or tar archive with one of its files."""
    packed = path.replace(f"{path}.packed")
    try:
        is_tar = tarfile.is_tarfile(packed)
        archive: Any = tarfile.open(packed) if is_tar else zipfile.ZipFile(packed)  # noqa: SIM115
        with archive:
            names = [m.name for m in archive if m.isfile()] if is_tar else archive.namelist()
            if member not in names:
                raise InputError(unknown_name("`member`", member, names[:30]))
            source = archive.extractfile(member) if is_tar else archive.open(member)
            with source, open(path, "wb") as target:
                shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError) as error:
        raise InputError(f"not a whole zip archive or tar archive: {error}") from error
    finally:
        packed.unlink()


def download_file(
    url: str, target: str | Path, sha256: str | None = None, retries: int = 2, pause: float = 1.0
) -> str:
    """Download `url` to `target`, which appears only once it is whole.

    Parameters
    ----------
    url : str
        An HTTP or HTTPS address. The usual proxy and certificate variables apply. One such as
        `https://host/all.zip#rows.csv` stands for that file of a zip or tar archive.
    target : str or Path
        The file to write.
    sha256 : str, optional
        The digest that the content must have.
    retries : int, default=2
        Further attempts after a failed transfer.
    pause : float, default=1.0
        Seconds before the first retry. Later ones wait longer.

    Returns
    -------
    str
        The content's SHA-256.

    Raises
    ------
    InputError
        If every attempt fails, or the digest is another.
    """
    with atomic_path(target) as partial:
        for attempt in range(retries + 1):
            time.sleep(pause * attempt)
            try:
                _transfer(url, partial)
                break
            except requests.RequestException as error:
                if attempt == retries:
                    *_, cause = _causes(error)
                    raise InputError(f"downloading {url} failed ({cause})") from error
        if member := urlsplit(url).fragment:
            try:
                unpack(partial, member)
            except InputError as error:
                raise InputError(f"{url} has the wrong content ({error})") from error
        digest = file_digest(partial)
        if sha256 and digest != sha256.lower():
            raise InputError(f"{url} has the SHA-256 {digest}, not the expected {sha256}")
    return digest


def download_first(
    urls: Sequence[str],
    target: str | Path,
    sha256: str | None = None,
    retries: int = 2,
    pause: float = 1.0,
) -> tuple[str, str]:
    """Download one file from the first of several addresses that serves it.

    Parameters
    ----------
    urls : sequence of str
        They are tried in turn. One that fails, or serves another digest, gives way to the next.
    target, sha256, retries, pause
        As in `download_file`. The one digest holds for every address.

    Returns
    -------
    url : str
        The address that served the file.
    digest : str
        The content's SHA-256.

    Raises
    ------
    InputError
        With the cause at each address, if none serves the file.
    """
    failures = []
    for url in urls:
        try:
            return url, download_file(url, target, sha256, retries, pause)
        except InputError as error:
            failures.append(str(error))
    raise InputError("; ".join(failures))

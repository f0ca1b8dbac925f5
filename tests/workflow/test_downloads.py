"""Downloading, against a server on loopback."""

import hashlib
import io
import logging
import shutil
import socket
import ssl
import subprocess
import sys
import tarfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from project import Project, ring_csv, ring_entry

from sparseauc.core.errors import InputError
from sparseauc.experiments import downloads
from sparseauc.experiments.datasets.catalogue import download_obstacle, locate
from sparseauc.experiments.datasets.sources import download

BODY = ring_csv(seed=2).encode()


def zipped():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("readme", "Not the data.")
        archive.writestr("inner/rows.csv", BODY)
    return content.getvalue()


def tarred():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("inner/rows.csv")
        member.size = len(BODY)
        archive.addfile(member, io.BytesIO(BODY))
    return packed.getvalue()


class Upstream(BaseHTTPRequestHandler):
    def do_HEAD(self):
        time.sleep(0.3)
        self.send_error(404)

    def do_GET(self):
        behaviour = self.server.script.pop(0) if self.server.script else "whole"
        self.server.asked.append(self.path)
        if behaviour in ("missing", "down"):
            self.send_error(404 if behaviour == "missing" else 502)
            return
        body = {"wrong": ring_csv(rows=100).encode(), "zip": zipped(), "tar": tarred()}.get(
            behaviour, BODY
        )
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:500] if behaviour == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as server:
        server.entry = ring_entry(
            files=["far.csv"], urls=[f"http://127.0.0.1:{server.server_port}/far.csv"]
        )
        server.script, server.asked = [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("behaviour", "message"),
    [("missing", "404"), ("cut", "far.csv failed"), ("wrong", "wrong content.*100 rows")],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, behaviour, message):
    server.script = [behaviour] * 3
    with pytest.raises(InputError, match=message):
        download(server.entry, tmp_path, pause=0)
    assert not list(tmp_path.iterdir())


def test_a_cut_connection_is_retried(server, tmp_path):
    server.script = ["cut", "cut"]
    download(server.entry, tmp_path, pause=0)
    assert (tmp_path / "far.csv").read_bytes() == BODY


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_one_member_of_an_archive_is_kept(server, tmp_path, kind):
    server.script = [kind]
    entry = server.entry | {"member": "inner/rows.csv"}
    download(entry, tmp_path, pause=0)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"rows.csv": BODY}
    assert locate(entry, [], tmp_path)[1] == [str(tmp_path / "rows.csv")]


@pytest.mark.parametrize(("behaviour", "message"), [("zip", "inner/rows"), ("whole", "whole zip")])
def test_a_wrong_archive_leaves_nothing(server, tmp_path, behaviour, message):
    server.script = [behaviour]
    with pytest.raises(InputError, match=f"wrong content.*{message}"):
        download(server.entry | {"member": "rows.csv"}, tmp_path, pause=0)
    assert not list(tmp_path.iterdir())


def test_a_pinned_digest_is_checked_and_any_other_is_reported(server, tmp_path):
    digest, (url,) = hashlib.sha256(BODY).hexdigest(), server.entry["urls"]
    with pytest.raises(InputError, match=f"has the SHA-256 {digest}, not the expected 0000"):
        download(server.entry | {"sha256": ["0" * 64]}, tmp_path)
    assert not list(tmp_path.iterdir())
    assert download(server.entry | {"sha256": [digest.upper()]}, tmp_path) == {url: digest}


def mirrored(server):
    """An entry with a pinned digest, a plain mirror, and one inside an archive."""
    home = f"http://127.0.0.1:{server.server_port}"
    mirrors = [f"{home}/copy.csv", f"{home}/all.zip#inner/rows.csv"]
    return server.entry | {"mirrors": [mirrors], "sha256": [hashlib.sha256(BODY).hexdigest()]}


@pytest.mark.parametrize(
    ("script", "asked"),
    [
        (["whole"], ["/far.csv"]),
        (["down", "whole"], ["/far.csv", "/copy.csv"]),
        (["cut", "wrong", "zip"], ["/far.csv", "/copy.csv", "/all.zip"]),
    ],
)
def test_mirrors_are_tried_in_turn_under_one_digest(server, tmp_path, script, asked):
    server.script, entry = script, mirrored(server)
    ((url, digest),) = download(entry, tmp_path, retries=0).items()
    assert server.asked == asked and asked[-1] in url and [digest] == entry["sha256"]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"far.csv": BODY}


def test_when_every_mirror_fails_each_cause_is_given(server, tmp_path):
    server.script = ["down", "wrong", "whole"]
    with pytest.raises(InputError, match="502.*; .*copy.csv has the SHA-256.*; .*not a whole zip"):
        download(mirrored(server), tmp_path, retries=0)
    assert not list(tmp_path.iterdir())


def test_a_host_that_refuses_does_not_keep_its_mirror_from_being_tried(server, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{deaf.getsockname()[1]}/far.csv"
        entry = server.entry | {"urls": [dead], "mirrors": [server.entry["urls"]]}
        assert download_obstacle(entry, offline=False) is None
        assert list(download(entry, tmp_path, retries=0)) == server.entry["urls"]


def test_a_papers_share_of_positives_is_checked(server, tmp_path):
    with pytest.raises(InputError, match="25.0% of the rows are positive, but .* expects 23.1%"):
        download(server.entry | {"positive_share": 0.231}, tmp_path)
    download(server.entry | {"positive_share": 0.249}, tmp_path)
    assert (tmp_path / "far.csv").read_bytes() == BODY


def test_a_file_that_two_datasets_share_keeps_its_date(server, tmp_path):
    download(server.entry, tmp_path)
    before, (url,) = (tmp_path / "far.csv").stat().st_mtime_ns, server.entry["urls"]
    assert list(download(server.entry | {"urls": [url, f"{url}.t"], "rows": 480}, tmp_path)) == [
        f"{url}.t"
    ]
    assert (tmp_path / "far.csv").stat().st_mtime_ns == before
    assert (tmp_path / "far.csv.t").read_bytes() == BODY


def test_a_download_shows_progress(server, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(downloads, "_PROGRESS_SECONDS", 0)
    with caplog.at_level(logging.INFO, "console"):
        download(server.entry, tmp_path)
    assert caplog.messages[0].startswith("Downloading http://127.0.0.1")
    assert caplog.messages[-1].endswith("100%")


def test_a_slow_host_is_tried(server, monkeypatch):
    monkeypatch.setattr(downloads, "_PROBE_SECONDS", 0.05)
    assert download_obstacle(server.entry, offline=False) is None


def test_a_refusal_or_an_unknown_name_gives_up_early_with_the_cause(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        entry = {"urls": [f"http://127.0.0.1:{deaf.getsockname()[1]}/far.csv"]}
        assert "Connection refused" in download_obstacle(entry, offline=False)

    def unknown(*arguments):
        raise socket.gaierror(-2, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert "service not known" in download_obstacle({"urls": ["http://a.invalid/x"]}, False)


def certificate(folder, name, *extensions, signer=None):
    """Like LIBSVM's chain, it has no key identifiers."""
    extensions = ["subjectKeyIdentifier=none", "authorityKeyIdentifier=none", *extensions]
    subprocess.run(
        f"openssl req -x509 -config /dev/null -nodes -subj /CN={name} -out {name}.pem "
        f"-keyout {name}.key -newkey ec -pkeyopt ec_paramgen_curve:P-256".split()
        + (["-CA", f"{signer}.pem", "-CAkey", f"{signer}.key"] if signer else [])
        + [f"-addext={extension}" for extension in extensions],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    return str(folder / f"{name}.pem")


@pytest.mark.skipif(
    not shutil.which("openssl") or sys.platform != "linux", reason="needs OpenSSL 3's command"
)
def test_strict_checks_are_lifted_for_one_host_and_verification_stays(tmp_path, monkeypatch):
    authority = ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"]
    trusted, other = (certificate(tmp_path, name, *authority) for name in ("root", "other"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    leaf = certificate(tmp_path, "leaf", "subjectAltName=IP:127.0.0.1", signer="root")
    context.load_cert_chain(leaf, tmp_path / "leaf.key")
    strict_python = SimpleNamespace(**vars(sys) | {"version_info": (3, 13)})
    monkeypatch.setattr("urllib3.util.ssl_.sys", strict_python)
    monkeypatch.setenv("no_proxy", "*")
    # Users set no bundle. They rely on the default one, which requests 2.32.3 and 2.32.4 skip here.
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    monkeypatch.delenv("CURL_CA_BUNDLE", raising=False)
    monkeypatch.setattr("requests.adapters.DEFAULT_CA_BUNDLE_PATH", trusted)
    with ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.script, server.asked = [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        origin, alias = (f"https://{h}:{server.server_port}/" for h in ("127.0.0.1", "localhost"))
        target = tmp_path / "far.csv"
        with pytest.raises(InputError, match="Missing .* Key Identifier"):
            downloads.download_file(origin + "far.csv", target, retries=0)
        monkeypatch.setattr(downloads, "LENIENT_ORIGINS", [origin, alias])
        downloads.download_file(origin + "far.csv", target, retries=0)
        assert target.read_bytes() == BODY
        with pytest.raises(InputError, match="Hostname mismatch"):
            downloads.download_file(alias + "far.csv", target, retries=0)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", other)
        with pytest.raises(InputError, match="unable to get local issuer"):
            downloads.download_file(origin + "far.csv", target, retries=0)
        server.shutdown()


@pytest.mark.whole_run
def test_a_failure_is_a_row_and_the_next_run_tries_again(server, tmp_path):
    catalogue = {"ring": ring_entry(), "far": server.entry}
    project = Project(
        tmp_path, offline=False, catalogue=catalogue, datasets=["ring", "far"], methods=["SPAM-L2"]
    )
    server.script = ["wrong"]
    assert "wrong content" in project.run()
    assert project.table().loc["far", "SPAM-L2"] == "unavailable"
    second = project.run("-p")
    assert "±" in project.table().loc["far", "SPAM-L2"]
    assert "dataset=ring" not in second
    assert "Nothing to be done" in project.run()


@pytest.mark.whole_run
def test_built_in_data_stands_by_when_nothing_can_be_had(tmp_path):
    experiments = {"table2": {"fallback": ["builtin:wine"]}}
    project = Project(tmp_path, datasets=["acoustic"], methods=["SPAM-L2"], experiments=experiments)
    assert "none of the paper's datasets could be had" in project.run()
    assert project.table()["SPAM-L2"].str.contains("±").to_dict() == {
        "acoustic": False,
        "builtin:wine": True,
    }

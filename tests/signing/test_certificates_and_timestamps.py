import asyncio
import http.server
import os
import ssl
import sys
import threading
from contextlib import contextmanager

import pytest
from asn1crypto import tsp
from cryptography import x509
from folders import contents
from pyhanko.sign import timestamps
from signing.certificates import certified

from forensic_l1 import InputError
from forensic_l1.signing import keys
from forensic_l1.signing.sign import Signer, sign_folder
from forensic_l1.signing.timestamping import TimestampServer
from forensic_l1.signing.verify import verify

ENCRYPTING = x509.KeyUsage(False, False, True, *[False] * 6)


def test_a_certificate_with_no_key_usage_signs_and_verifies(unsigned, tmp_path):
    sign_folder(unsigned, key=certified(tmp_path / "plain.p12", usage=None), passphrase="")
    assert verify(unsigned, trust=[tmp_path / "plain.pem"]).ok


def test_a_certificate_that_may_not_sign_is_refused_for_that_reason(unsigned, tmp_path, monkeypatch):
    key = certified(tmp_path / "mail.p12", usage=ENCRYPTING)
    with pytest.raises(InputError, match="KeyUsage does not allow signing"):
        sign_folder(unsigned, key=key, passphrase="")
    with monkeypatch.context() as patch:
        patch.setattr(keys, "may_sign", lambda certificate: True)
        signer = Signer(keys.load_signer(key, ""))
    (unsigned / "report.html.p7s").write_bytes(signer.detached((unsigned / "report.html").read_bytes()))
    verdict = verify(unsigned / "report.html", trust=[tmp_path / "mail.pem"])
    assert (verdict.changes, verdict.distrust) == ([], ["the certificate's KeyUsage does not allow signing"])


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    return certified(tmp_path_factory.mktemp("clock") / "clock.p12", clock=True)


@pytest.fixture(autouse=True)
def no_inherited_proxy(monkeypatch):
    for name in [each for each in os.environ if each.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@contextmanager
def serving(clock, *, tls=None, answer=None):
    """A timestamp server on the loopback address, which answers as a proxy too. It lists the paths asked for."""
    signer, asked = keys.load_signer(clock, ""), []
    stamper = timestamps.DummyTimeStamper(signer.signing_cert, signer.signing_key)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.path)
            request = tsp.TimeStampReq.load(self.rfile.read(int(self.headers["Content-Length"])))
            body = answer or stamper.request_tsa_response(request).dump()
            self.send_response(200)
            self.send_header("Content-Type", "application/timestamp-reply")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls.with_suffix(".pem"), tls.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}/", asked
        finally:
            server.shutdown()


def stamp(url):
    return asyncio.run(TimestampServer(url).async_timestamp(bytes(32), "sha256"))


def test_timestamps_go_through_the_proxy_that_the_environment_names(unsigned, key, clock, monkeypatch):
    with serving(clock) as (url, direct), serving(clock) as (proxy, relayed):
        monkeypatch.setenv("http_proxy", proxy)
        sign_folder(unsigned, key=key, passphrase="", timestamp_url=url)
        assert (direct, set(relayed)) == ([], {url})
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        stamp(url)
        assert direct == ["/"]
    verdict = verify(unsigned, trust=[key.with_suffix(".pem")], timestamp_trust=[clock.with_suffix(".pem")])
    assert verdict.ok and "from a trusted server" in verdict.notes[0]


@pytest.mark.skipif(sys.platform != "linux", reason="only here can a test name the system's certificates")
def test_a_secure_server_is_trusted_only_if_the_system_trusts_it(clock, tmp_path, monkeypatch):
    tls = certified(tmp_path / "server.p12", usage=None, server=True)
    with serving(clock, tls=tls) as (url, asked):
        with pytest.raises(timestamps.TimestampRequestError):
            stamp(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tls.with_suffix(".pem")))
        stamp(url)
    assert asked == ["/"]


def test_an_answer_that_is_no_timestamp_signs_nothing(unsigned, key, clock):
    before = contents(unsigned)
    with serving(clock, answer=b"Please log in") as (url, _), pytest.raises(InputError, match="not a timestamp"):
        sign_folder(unsigned, key=key, passphrase="", timestamp_url=url)
    assert contents(unsigned) == before

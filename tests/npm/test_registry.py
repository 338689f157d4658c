import gzip
import json
import shutil
import socket
import ssl
import subprocess
import time
from email.utils import formatdate

import pytest

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.npm import limits
from bundlescan.npm.config import NpmConfig
from bundlescan.npm.integrity import parse_integrity
from bundlescan.npm.registry import NoSuchPackageError, Registry
from bundlescan.runtime.cache import Cache
from bundlescan.runtime.threads import in_parallel
from tests.support import registry as served
from tests.support.registry import corrupt, cut, login_page, redirect, reset, stall, status, trickle
from tests.support.tarballs import integrity, tarball

DATA = tarball("sdk", "1.0.0", "export const a = 1")


@pytest.fixture
def dist(registry, monkeypatch):
    monkeypatch.setenv("BUNDLESCAN_TIMEOUT", "5")
    return registry.publish_tarball("sdk", "1.0.0", DATA)


@pytest.fixture
def configure(isolated):
    def append(*lines):
        with (isolated / ".npmrc").open("a") as file:
            file.writelines(f"{line}\n" for line in lines)

    return append


def client(offline=False):
    return Registry(NpmConfig(), Cache(), offline)


def download(name="sdk", offline=False):
    registry = client(offline)
    return registry.tarball(name, "1.0.0", registry.integrity(name, "1.0.0"))


def key_of(server):
    return server.url.partition(":")[2]


def test_a_private_scope_under_a_path_prefix(registry, configure):
    with served.Registry("/api/npm") as private:
        private.publish_tarball("@a/sdk", "1.0.0", DATA)
        private.authorization = "Bearer secret"
        configure(f"@a:registry={private.url}", f"{key_of(private)}:_authToken=secret")
        assert download("@a/sdk") == DATA
    packument, archive = private.requests
    assert packument.path.lower() == "/api/npm/@a%2fsdk"
    assert packument.headers["accept"].startswith("application/vnd.npm.install-v1+json")
    assert archive.headers["accept-encoding"] == "identity"
    assert registry.requests == []


def test_the_second_run_only_revalidates_and_offline_asks_nothing(registry, dist):
    with pytest.raises(UnavailableError, match="without --offline"):
        download(offline=True)
    assert download() == download() == download(offline=True) == DATA
    assert ["if-none-match" in request.headers for request in registry.requests] == [False, False, True]
    registry.publish("sdk", "1.1.0", "")
    assert client().packument("sdk").versions == ["1.0.0", "1.1.0"]


def test_a_registry_without_the_abbreviated_form(registry, dist):
    registry.fail("/sdk", status(404), times=1)
    assert download() == DATA
    assert registry.requests[1].headers["accept"] == "application/json"


def test_odd_packuments(registry, dist):
    registry.packuments["sdk"]["versions"] |= {"0.9.0": None, "junk": {}}
    registry.packuments["gone"] = {"name": "gone", "time": {"unpublished": {}}}
    assert client().packument("sdk").versions == ["0.9.0", "1.0.0"]
    with pytest.raises(NoSuchPackageError, match="unpublished"):
        download("gone")


@pytest.mark.parametrize("ending", ["/sdk", ".tgz"])
def test_a_compressed_answer(registry, dist, ending):
    registry.fail(ending, lambda handler, body: handler.reply(200, gzip.compress(body), {"Content-Encoding": "gzip"}))
    assert download() == DATA


def test_a_tarball_that_is_only_labelled_as_compressed(registry, dist):
    registry.fail(".tgz", status(200, DATA, {"Content-Encoding": "gzip"}))
    assert download() == DATA


FAULTS = {
    "HTTP 408": status(408),
    "HTTP 429": status(429),
    "HTTP 500": status(500),
    "HTTP 503": status(503, headers={"Retry-After": "soon"}),
    "broke off": reset,
    "cut short": cut,
    "silent for": stall,
    "too slowly": trickle,
    "HTML page": login_page,
    "integrity mismatch|not answer with package metadata": corrupt,
}


@pytest.mark.parametrize("ending", ["/sdk", ".tgz"])
@pytest.mark.parametrize("message", FAULTS)
def test_a_lasting_fault_is_named_and_a_passing_one_is_retried(registry, dist, monkeypatch, message, ending):
    if FAULTS[message] in (stall, trickle):
        monkeypatch.setenv("BUNDLESCAN_TIMEOUT", "0.2")
    registry.fail(ending, FAULTS[message], times=4)
    with pytest.raises(UnavailableError, match=message):
        download()
    assert Cache().info().tarballs == 0
    assert download() == DATA


@pytest.mark.parametrize(("header", "least", "most"), [("2", 2, 2), ("86400", 7.5, 7.5), (None, 3, 6)])
def test_retry_after_is_honoured_up_to_a_cap(registry, dist, monkeypatch, header, least, most):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    registry.fail("/sdk", status(429, headers={"Retry-After": header or formatdate(time.time() + 6, usegmt=True)}), 1)
    assert download() == DATA
    assert len(waits) == 1 and least <= waits[0] <= most


@pytest.mark.parametrize("code", [401, 403, 404])
def test_a_refusal_names_the_unset_variable(registry, dist, configure, code):
    configure(f"{key_of(registry)}:_authToken=${{TEAM_TOKEN}}")
    registry.fail("", status(code))
    with pytest.raises(UnavailableError, match=f"HTTP {code}.*TEAM_TOKEN is not set"):
        download()
    assert len(registry.requests) == (2 if code == 404 else 1)


def test_a_password_in_the_address_is_used_and_not_shown(registry, dist, configure):
    configure(f"registry={registry.url.replace('//', '//me:secret@')}")
    registry.authorization = "Basic bWU6c2VjcmV0"
    assert download() == DATA
    registry.authorization = "another"
    with pytest.raises(UnavailableError, match="check that the token is valid") as raised:
        download()
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("redirected", [True, False])
def test_no_token_goes_to_another_origin(registry, dist, configure, redirected):
    configure(f"{key_of(registry)}:_authToken=secret")
    registry.authorization = "Bearer secret"
    with served.Registry() as storage:
        elsewhere = storage.publish_tarball("sdk", "1.0.0", DATA)["tarball"]
        if redirected:
            registry.fail(".tgz", redirect(elsewhere))
        else:
            dist["tarball"] = elsewhere
        assert download() == DATA
    assert ["authorization" in request.headers for request in storage.requests] == [False]


def test_redirects_within_the_origin_keep_the_token_and_must_end(registry, dist, configure):
    configure(f"{key_of(registry)}:_authToken=secret")
    registry.authorization = "Bearer secret"
    registry.fail("/sdk", redirect("/sdk?again"), times=1)
    assert download() == DATA
    registry.fail("/sdk", redirect("/sdk"))
    with pytest.raises(UnavailableError, match="redirects more than 10"):
        download()


def test_only_web_addresses_are_fetched(registry, dist, tmp_path):
    (tmp_path / "sdk.tgz").write_bytes(DATA)
    registry.fail(".tgz", redirect((tmp_path / "sdk.tgz").as_uri()))
    with pytest.raises(UnavailableError, match="not http or https"):
        download()
    dist["tarball"] = (tmp_path / "sdk.tgz").as_uri()
    with pytest.raises(UnavailableError, match="no http or https address"):
        download()


def test_a_download_past_the_limit_is_refused_by_its_header(registry, dist):
    registry.fail(".tgz", status(200, headers={"Content-Length": limits.DOWNLOAD_BYTES + 1}))
    with pytest.raises(UnavailableError, match="over the limit of 256 MiB"):
        download()


def reasons(names):
    registry = client()

    def reason(name):
        try:
            return registry.packument(name) and None
        except UnavailableError as error:
            return str(error)

    return in_parallel(reason, names)


def test_a_silent_registry_is_given_up_on_once_for_all_packages(registry, monkeypatch):
    monkeypatch.setenv("BUNDLESCAN_TIMEOUT", "0.2")
    registry.fail("", stall)
    assert all("timed out" in reason for reason in reasons([f"sdk{n}" for n in range(100)]))
    assert len(registry.requests) <= 16 * 4


def test_a_few_failing_packages_do_not_take_the_others_along(registry):
    names = [f"sdk{n}" for n in range(40)]
    for name in names:
        registry.publish(name, "1.0.0", "")
    for name in names[:5]:
        registry.fail(f"/{name}", reset)
    assert [bool(reason) for reason in reasons(names)] == [True] * 5 + [False] * 35


def test_a_refused_connection(registry, configure):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        configure(f"registry=http://127.0.0.1:{unlistening.getsockname()[1]}")
        assert all("cannot reach" in reason and "refused" in reason for reason in reasons(["a", "b", "c"]))


def test_a_proxy_gets_the_request_and_its_own_password(registry, dist, configure):
    with served.Registry() as proxy:
        proxy.packuments = registry.packuments
        configure(f"proxy={proxy.url.replace('//', '//me:secret@')}")
        assert client().packument("sdk").versions == ["1.0.0"]
    assert (proxy.requests[0].path, registry.requests) == (f"{registry.url}sdk", [])
    assert proxy.requests[0].headers["proxy-authorization"] == "Basic bWU6c2VjcmV0"


def test_integrity_rules():
    good, bad = integrity(DATA), integrity(b"other")
    assert parse_integrity(f"{bad}\n{good}?option md5-x").matches(DATA)
    assert not parse_integrity(f"{integrity(DATA, 'sha1')} {bad}").matches(DATA)
    assert parse_integrity("md5-x") is None


def test_old_packages_have_only_a_shasum_and_no_hash_is_no_pass(registry, dist):
    del dist["integrity"]
    assert download() == DATA
    del dist["shasum"]
    with pytest.raises(UnavailableError, match="cannot be verified"):
        download()


def test_a_damaged_cached_tarball_is_fetched_again(registry, dist):
    download()
    next(Cache().directory.glob("*/*.tgz")).write_bytes(DATA[:-1])
    assert download() == DATA
    assert len(registry.downloads) == 2


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    openssl = shutil.which("openssl") or pytest.skip("needs openssl")
    folder = tmp_path_factory.mktemp("tls")
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -out cert -keyout key"
    )
    subprocess.run([openssl, *request.split()], cwd=folder, check=True, capture_output=True)
    return folder / "cert", folder / "key"


@pytest.mark.parametrize("trust", ["cafile", "ca", "extra", "strict-ssl", "mutual"])
def test_certificates(registry, configure, certificate, monkeypatch, trust, caplog):
    cert, key = certificate
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    if trust == "mutual":
        context.load_verify_locations(cert)
        context.verify_mode = ssl.CERT_REQUIRED
    with served.Registry(tls=context) as secure:
        secure.publish_tarball("sdk", "1.0.0", DATA)
        configure(f"registry={secure.url}")
        with pytest.raises(UnavailableError, match=r"not trusted.*cafile"):
            download()
        lines = {
            "cafile": [f"cafile={cert}"],
            "ca": [f"ca[]={json.dumps(cert.read_text())}"],
            "extra": [],
            "strict-ssl": ["strict-ssl=false"],
            "mutual": [f"cafile={cert}", f"{key_of(secure)}:certfile={cert}", f"{key_of(secure)}:keyfile={key}"],
        }
        configure(*lines[trust])
        if trust == "extra":
            monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(cert))
        elif trust == "strict-ssl":
            monkeypatch.setenv("NODE_EXTRA_CA_CERTS", "missing.pem")
        assert download() == DATA
        assert ("ignoring NODE_EXTRA_CA_CERTS" in caplog.text) is (trust == "strict-ssl")
        configure("cafile=missing.pem")
        with pytest.raises(UsageError, match="cannot load the certificates in cafile"):
            download()

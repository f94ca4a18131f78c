import os
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import timestamps
from signing.certificates import DAY, NOW, certified

from forensic_l1 import InputError, analyse
from forensic_l1.signing import keys
from forensic_l1.signing import sign as signing
from forensic_l1.signing.verify import verify

PASSPHRASE = "correct horse"
OUTPUTS = (
    "report.pdf report.html report.html.p7s report.json result.json case.json tokens.csv manifest.json "
    "manifest.json.p7s".split()
)


def signed_copy(draft, root, name):
    certificate = keys.create_key(root / f"{name}.p12", name="Test key", passphrase=PASSPHRASE)
    signing.sign_folder(shutil.copytree(draft, root / name), key=root / f"{name}.p12", passphrase=PASSPHRASE)
    return root / name, certificate


@pytest.fixture(scope="module")
def genuine(draft, tmp_path_factory):
    return signed_copy(draft, tmp_path_factory.mktemp("signed"), "genuine")


@pytest.fixture(scope="module")
def forged(draft, tmp_path_factory):
    return signed_copy(draft, tmp_path_factory.mktemp("signed"), "forged")


@pytest.fixture
def folder(genuine, tmp_path):
    return shutil.copytree(genuine[0], tmp_path / "copy")


def test_the_commands_sign_and_verify(unsigned, tmp_path, command, monkeypatch, recording):
    monkeypatch.setenv("FORENSIC_L1_PASSPHRASE", PASSPHRASE)
    assert command("key", "create", "--name", "Test key", "--out", tmp_path / "k.p12")[0] == 0
    assert command("key", "create", "--name", "Test key", "--out", tmp_path / "k.p12")[0] == 2
    assert os.name == "nt" or (tmp_path / "k.p12").stat().st_mode & 0o077 == 0
    assert command("verify", unsigned, "--trust", tmp_path / "k.pem")[0] == 1
    assert command("sign", unsigned, "--key", tmp_path / "k.p12")[0] == 0
    for target in (unsigned, unsigned / "report.pdf", unsigned / "report.html", unsigned / "tokens.csv"):
        assert command("verify", target, "--trust", tmp_path / "k.pem")[0] == 0
    status, said = command("verify", unsigned)
    assert (status, "Unchanged: yes" in said, "Signer trusted: NO" in said) == (1, True, True)
    assert command("reproduce", unsigned)[0] == 0
    assert b"DRAFT" not in (unsigned / "report.html").read_bytes()
    assert not any(PASSPHRASE.encode() in path.read_bytes() for path in unsigned.iterdir() if path.is_file())
    with pytest.raises(InputError, match="never overwritten"):
        analyse(recording, unsigned)


def test_a_wrong_passphrase_or_an_edited_draft_is_not_signed(unsigned, genuine):
    key = genuine[1].with_suffix(".p12")
    with pytest.raises(InputError, match="passphrase is wrong"):
        signing.sign_folder(unsigned, key=key, passphrase="guess")
    (unsigned / "result.json").write_text("{}")
    with pytest.raises(InputError, match="was changed"):
        signing.sign_folder(unsigned, key=key, passphrase=PASSPHRASE)


def test_pdfsig_and_openssl_accept_the_signatures(genuine):
    if not (shutil.which("pdfsig") and shutil.which("openssl")):
        pytest.skip("pdfsig or openssl is not installed")
    folder, certificate = genuine
    said = subprocess.run(["pdfsig", "-nocert", folder / "report.pdf"], capture_output=True, text=True).stdout
    assert "Signature is Valid" in said and "Total document signed" in said
    for name in ("report.html", "manifest.json"):
        check = [
            "cms",
            "-verify",
            "-binary",
            "-inform",
            "DER",
            "-in",
            f"{name}.p7s",
            "-content",
            name,
            "-CAfile",
            certificate,
            "-purpose",
            "any",
        ]
        assert subprocess.run(["openssl", *check], cwd=folder, capture_output=True).returncode == 0


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_changed_byte_or_a_missing_file_fails(folder, genuine, name):
    content = bytearray((folder / name).read_bytes())
    content[len(content) // 2] ^= 1
    (folder / name).write_bytes(content)
    assert verify(folder, trust=[genuine[1]]).changes
    (folder / name).unlink()
    assert verify(folder, trust=[genuine[1]]).changes


@given(st.integers(0, 4000), st.sampled_from([1, 2, 128]))
def test_no_byte_of_a_signature_can_change_unnoticed(genuine, tmp_path_factory, place, bit):
    copy = tmp_path_factory.mktemp("fuzz")
    shutil.copy(genuine[0] / "report.html", copy)
    content = bytearray((genuine[0] / "report.html.p7s").read_bytes())
    content[place % len(content)] ^= bit
    (copy / "report.html.p7s").write_bytes(content)
    assert not verify(copy / "report.html", trust=[genuine[1]]).ok


def test_an_update_appended_to_the_pdf_fails(folder, genuine):
    with (folder / "report.pdf").open("rb+") as file:
        writer = IncrementalPdfFileWriter(file)
        writer.update_root()
        writer.write_in_place()
    assert verify(folder / "report.pdf", trust=[genuine[1]]).changes


def test_a_stripped_or_swapped_signature_fails(folder, genuine, forged, draft):
    shutil.copy(draft / "report.pdf", folder)
    shutil.copy(folder / "manifest.json.p7s", folder / "report.html.p7s")
    assert verify(folder / "report.pdf", trust=[genuine[1]]).changes
    assert verify(folder / "report.html", trust=[genuine[1]]).changes


def test_a_report_signed_with_another_key_of_the_same_name_is_not_trusted(folder, genuine, forged):
    verdict = verify(forged[0], trust=[genuine[1]])
    assert (verdict.ok, verdict.changes) == (False, [])
    shutil.copy(forged[0] / "report.pdf", folder)
    assert not verify(folder, trust=[genuine[1], forged[1]]).ok


@pytest.mark.parametrize(
    ("valid", "stamped", "trust_clock", "complaint"),
    [
        ((-9, -5), -7, True, None),
        ((-9, -5), -2, True, "not valid at the timestamp"),
        ((-1, 9), -3, True, "not valid at the timestamp"),
        ((-9, -5), -7, False, "since expired"),
    ],
)
def test_a_certificate_is_judged_at_the_trusted_timestamp(
    unsigned, tmp_path, monkeypatch, valid, stamped, trust_clock, complaint
):
    key = certified(tmp_path / "signer.p12", NOW + valid[0] * DAY, NOW + valid[1] * DAY)
    clock = keys.load_signer(certified(tmp_path / "clock.p12", NOW - 99 * DAY, NOW + 99 * DAY, clock=True), "")
    server = timestamps.DummyTimeStamper(clock.signing_cert, clock.signing_key, fixed_dt=NOW + stamped * DAY)
    monkeypatch.setattr(signing, "TimestampServer", lambda url: server)
    monkeypatch.setattr(keys, "datetime", type("Then", (), {"now": lambda zone: NOW + (valid[0] + 1) * DAY}))
    signing.sign_folder(unsigned, key=key, passphrase="", timestamp_url="mock")
    verdict = verify(unsigned, trust=[key.with_suffix(".pem")], timestamp_trust=[tmp_path / "clock.pem"] * trust_clock)
    assert verdict.changes == []
    assert verdict.ok if complaint is None else complaint in verdict.distrust[0]

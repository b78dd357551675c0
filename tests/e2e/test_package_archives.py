"""A damaged archive never becomes a problem with other data than its author packed."""
import gzip
import io
import random
import subprocess
import tarfile
import zipfile

import pytest

from authoring import Desk

FILES = {"1.in": b"31337\n", "1.out": b"31337 \n", "2.in": b"271828\n", "2.out": b"271828 \n"}
DAMAGED = "not a whole zip or tar.gz"


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def tar_of(files, links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return packed.getvalue()


def zip_of(files, method=zipfile.ZIP_STORED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def saved(desk, content):
    return desk.write({"archive": content}) / "archive"


TAR = tar_of(FILES)
FIRST_CASE = 4 * 512
BROKEN = {
    "tar.gz with a wrong checksum": gzip.compress(TAR, 0).replace(b"31337 \n", b"31336 \n"),
    "tar.gz without its checksum": gzip.compress(TAR)[:-8],
    "tar cut between members": TAR[:FIRST_CASE],
    "tar cut, then compressed": gzip.compress(TAR[:FIRST_CASE]),
    "tar cut in a member": TAR[:FIRST_CASE + 1024 + 512 + 3],
    "tar with a header wiped": TAR[:FIRST_CASE] + bytes(512) + TAR[FIRST_CASE + 512:],
    "two tars joined": tar_of(dict(list(FILES.items())[:2])) + tar_of(dict(list(FILES.items())[2:])),
    "zip with a wrong checksum": zip_of(FILES).replace(b"31337 \n", b"31336 \n"),
    "zip without its directory": zip_of(FILES).partition(b"PK\x01\x02")[0],
    "empty file": b"",
}


@pytest.mark.parametrize("damage", BROKEN)
def test_damaged_archive_is_refused(desk, damage):
    assert DAMAGED in desk.refusal(saved(desk, BROKEN[damage]))


def test_sound_archives_of_every_kind_give_one_version(desk):
    in_two_streams = gzip.compress(TAR[:700]) + gzip.compress(TAR[700:])
    forms = (TAR, gzip.compress(TAR), gzip.compress(TAR) + bytes(512), in_two_streams, zip_of(FILES))
    assert {desk.version(saved(desk, form)).name for form in forms} == {desk.version(FILES).name}


@pytest.mark.parametrize("whole", [gzip.compress(TAR, mtime=0), zip_of(FILES, zipfile.ZIP_DEFLATED)],
                         ids=["tgz", "zip"])
def test_flipped_bit_is_refused_or_changes_nothing(desk, whole):
    sound = desk.version(FILES).name
    chance = random.Random(1)
    for offset in chance.sample(range(len(whole)), 15):
        flipped = bytearray(whole)
        flipped[offset] ^= 1 << chance.randrange(8)
        made, _ = desk.attempt(saved(desk, bytes(flipped)))
        assert made in (None, sound), offset


def test_case_that_links_to_nothing_in_an_archive_is_refused(desk):
    links = [("3.in", "pool/3.in"), ("3.out", "pool/3.out")]
    assert "3.in is not a file, or is a link to nothing" in desk.refusal(saved(desk, tar_of(FILES, links)))


def test_zip_with_a_password_says_so(desk):
    folder = desk.write(FILES)
    subprocess.run(["zip", "-q", "-P", "made-up", "../p.zip", *FILES], cwd=folder, check=True)
    assert "password" in desk.refusal(folder.parent / "p.zip")

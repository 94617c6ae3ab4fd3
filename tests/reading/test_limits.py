"""Input past a limit is refused by a process that is killed if it takes much memory or spins."""

import gzip
import io
import subprocess
import sys
import time
import zipfile
from contextlib import suppress

import psutil
import pytest
import xlsxwriter

from taskmine.reading.files import zstd
from tests.reading.helpers import refusal, report

MEMORY_CAP = 700 * 2**20
CPU_CAP = 15
MEGABYTE = 2**20


def repeated(compress, head, unit, megabytes):
    return compress(head) + compress(unit * (MEGABYTE // len(unit))) * megabytes


def zip_of(name, pieces):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive, archive.open(name, "w") as member:
        member.writelines(pieces)
    return buffer.getvalue()


def stray_cell():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["event", "Open"])
        sheet.write("XFD1048576", "x")
    return buffer.getvalue()


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
BOMBS = {
    "one endless line": (lambda: b"session,event\n" + b"a" * 50 * MEGABYTE, "32 MB"),
    "endless rows": (
        lambda: repeated(zstd.compress, b"session,event\n", b"s1,Open the file\n", 60_000),
        "times its own size",
    ),
    "endless empty rows": (
        lambda: repeated(gzip.compress, b"session,event,a,b\n", b"\n", 4000),
        "times its own size",
    ),
    "a zip": (lambda: zip_of("log.csv", [bytes(MEGABYTE)] * 200), "times its own size"),
    "packed in layers": (
        lambda: gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"event\nA")))),
        "3 layers",
    ),
    "a deep record": (
        lambda: '{"event": "A"}\n' * 3000 + '{"event": "B", "x": ' + "[" * 10**5 + "]" * 10**5 + "}",
        "100 levels",
    ),
    "a deep document": (lambda: "[" * 10**7, "100 levels"),
    "a deep cell": (lambda: "event\tdata\nA\t" + '{"a":' * 10**5 + "1" + "}" * 10**5, "100 levels"),
    "deep xml": (lambda: "<log>" + "<list>" * 10**6, "100 levels"),
    "entities": (lambda: f'<!DOCTYPE log [<!ENTITY e0 "ha">{LAUGHS}]><log a="&e10;"/>', "entities"),
    "an outside entity": (
        lambda: '<!DOCTYPE log [<!ENTITY e SYSTEM "other.txt">]><log>&e;</log>',
        "entities",
    ),
    "ids as operations": (
        lambda: "session,event\n" + "".join(f"s,id{n}\n" for n in range(2 * 10**6)),
        "100,000 distinct",
    ),
    "too many columns": (lambda: "event," + ",".join(map(str, range(5000))) + "\nA\n", "2,000 columns"),
    "a stray cell": (stray_cell, "30,000,000 cells"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", BOMBS)
def test_it_is_refused_under_a_memory_cap(saved, name):
    make, limit = BOMBS[name]
    command = [sys.executable, "-m", "taskmine", "sessions", saved(make())]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                if process.memory_info().rss > MEMORY_CAP or process.cpu_times().user > CPU_CAP:
                    process.kill()
            time.sleep(0.01)
        output, message = process.communicate()
    assert (process.returncode, output) == (1, "")
    assert limit in message and "Traceback" not in message


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a zip", "a deep record", "entities", "ids as operations"])
def test_a_refused_upload_leaves_nothing_stored(site, name):
    make, limit = BOMBS[name]
    assert limit in site.upload(make())["error"]
    assert site.get("/datasets")["items"] == [] and not list(site.settings.uploads.iterdir())


def test_renames_may_fold_names_under_the_limit(saved, monkeypatch):
    monkeypatch.setattr("taskmine.reading.limits.MAX_OPERATIONS", 50)
    path = saved("event\n" + "".join(f"/item/{number}\n" for number in range(60)))
    assert "--rename" in refusal(path) and "--rename" in refusal(path, drop="Other")
    assert report(path, rename="/item/*=/item").log.operations == ("/item",)


def test_the_row_limit_is_named(saved, monkeypatch):
    monkeypatch.setattr("taskmine.reading.limits.MAX_ROWS", 2)
    assert "limit of 2 rows" in refusal(saved("event\nA\nB\nC\n"))

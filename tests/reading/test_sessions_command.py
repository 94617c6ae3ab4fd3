import json
import subprocess
import sys

from tests.reading.helpers import report, sessions

LOG = (
    "user,event,time\n" + "".join(f"u,/item/{n},{n}\n" for n in range(6)) + "u,\x1b[2Jé,4000\nu,Blur,never\n"
)


def taskmine(*arguments):
    command = [sys.executable, "-m", "taskmine", "sessions", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True)


def test_json_holds_the_accounts_and_messages_say_what_to_try(saved, tmp_path):
    done = taskmine(saved(LOG), "--json", "--rejected", tmp_path / "rejected.csv")
    printed = json.loads(done.stdout)
    assert printed["rows"] == {"read": 8, "kept": 7, "duplicate": 0, "filtered": 0, "rejected": 1}
    assert printed["sessions"][1] == {"id": "u-2", "operations": ["\x1b[2Jé"]}
    assert "--rename '/item/*=/item/:id'" in done.stderr and "line 9: unreadable time" in done.stderr
    assert "u,Blur,never" in (tmp_path / "rejected.csv").read_text()
    again = report(saved(done.stdout, "again.json")).log
    assert (again.session_ids.to_list(), again.lengths.tolist()) == (["u-1", "u-2"], [6, 1])


def test_its_csv_reads_back_as_the_same_sessions(saved):
    path = saved(LOG.replace("\x1b", ""))
    assert sessions(saved(taskmine(path, "--csv").stdout, "again.csv")) == sessions(path)

"""What differs on Windows and macOS, as far as it can be made to happen anywhere."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

import psycore
from psycore.core import files
from psycore.core.console import SPELL_OUT
from psycore.launch import LOOPBACK, Server
from psycore.project.owner import is_own_connection, owner_key

OLD = Path(__file__).parent / "certificate/format_1"
# Python neither writes nor reads UTF-8 unless told to, and opening a file without an encoding is an error.
NOT_UTF8 = {
    "PYTHONIOENCODING": "cp1252",
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
    "PYTHONWARNDEFAULTENCODING": "1",
}
STRICT = "import warnings; warnings.filterwarnings('error', category=EncodingWarning, module='psycore')\n"
COMMAND = "from psycore.cli import app; app()"


def printed(code, *words, **environment):
    command = [sys.executable, "-c", STRICT + code, *words]
    done = subprocess.run(command, capture_output=True, env=os.environ | NOT_UTF8 | environment, check=False)
    assert done.returncode == 0, done.stderr.decode("cp1252")
    return done.stdout.decode("cp1252")


def test_the_command_runs_and_verifies_under_cp1252_and_keeps_the_minus_sign(tmp_path):
    data = pd.DataFrame([(x, -0.63 * x + (-1) ** x / 10) for x in range(40)], columns=["x", "Δ größe"])
    data.to_csv(file := tmp_path / "trials.csv", index=False)
    psycore.write_exports(psycore.fit_regression(data, "`Δ größe` ~ x"), tmp_path / "first", psycore.read_table(file))

    said = printed(COMMAND, "run", tmp_path / "first/analysis.json", file, "--out", tmp_path / "again")
    assert "Delta größe" in said and "-0.63" in said and "?" not in said and "\\u" not in said
    assert "−0.63" in (tmp_path / "again/report.html").read_text(encoding="utf-8")
    assert printed(COMMAND, "verify", tmp_path / "again/certificate.json", file).strip().endswith("Verified.")


def test_a_script_prints_every_model_under_cp1252():
    code = """import json, pathlib, sys, psycore
for file in pathlib.Path(sys.argv[1]).glob("*.json"):
    fit = psycore.run_analysis(json.loads(file.read_bytes()), psycore.read_table(file.with_suffix(".csv")).data)
    print(fit, fit.report().paragraph, *fit.report().tables.values())"""
    said = printed(code, OLD)
    assert " -0." in said and "?" not in said and "\\u" not in said


@pytest.mark.parametrize(
    ("text", "encoding", "expected"),
    [
        ("χ²(1) = −0.630, BF₁₀ ≥ 3, d′, λ", "cp1252", "chi²(1) = -0.630, BF10 >= 3, d', lambda"),
        ("η² ± ½ × 10⁻³, “café”", "ascii", 'eta2 +/- 1/2 x 10-3, "cafe"'),
        ("平均", "cp1252", r"\u5e73\u5747"),
    ],
)
def test_what_the_output_lacks_is_spelled_out(text, encoding, expected):
    assert text.encode(encoding, SPELL_OUT).decode(encoding) == expected


def test_a_fit_runs_on_one_thread_and_gives_the_script_its_threads_back():
    code = """import sys, psycore, scipy.linalg, threadpoolctl
from psycore.core import progress
def threads():
    return {each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"}
threadpoolctl.threadpool_limits(3)
before, during = threads(), set()
with progress.watched(lambda *_: during.update(threads())):
    psycore.fit_regression(psycore.simulate_location_scale(8, 10), "outcome ~ x + (1 | participant)").bootstrap(20)
assert during <= {1} and bool(during) == bool(before) and threads() == before, (before, during, threads())"""
    printed(code)


def test_on_windows_a_save_waits_for_whoever_reads_the_file(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError(13, "Access is denied")] * 2

    def held(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", held)
    monkeypatch.setattr(sys, "platform", "win32")
    files.write_private(tmp_path / "head.json", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"head.json": b"new"}


def test_on_macos_the_owner_is_found_although_only_root_may_list_all_sockets(monkeypatch):
    class Protected:
        pid = 1

        def net_connections(self, _):
            raise RuntimeError("proc_pidinfo failed")

    def refuse(_):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil, "net_connections", refuse)
    monkeypatch.setattr(psutil, "process_iter", lambda: [Protected(), psutil.Process()])
    with socket.create_server((LOOPBACK, 0)) as server, socket.create_connection(server.getsockname()) as client:
        assert is_own_connection(client.getsockname(), server.getsockname())


@pytest.mark.parametrize(("platform", "with_key"), [("win32", True), ("darwin", True), ("linux", False)])
def test_the_browser_is_given_the_key_where_no_other_account_can_read_it(platform, with_key, monkeypatch):
    monkeypatch.setattr(sys, "platform", platform)
    assert (owner_key() in Server(LOOPBACK, 8501).own_link()) == with_key

import hashlib
import http.server
import io
import threading
from functools import partial

import pandas as pd
import plotly.graph_objects as go
import pytest

from psycore import InputError
from psycore.core.locations import APP
from psycore.export.paper import study_manuscript
from psycore.present import press
from psycore.project.bench import Bench
from psycore.project.examples import EXAMPLES, example_seed, simulated_files

CONTENT = b"x,y\n1,2\n"
PUBLISHED = EXAMPLES["published-surround"]._replace(files={"ortho.csv": hashlib.sha256(CONTENT).hexdigest()})


def test_the_shipped_files_are_what_the_simulators_make():
    for name, text in simulated_files().items():
        pd.testing.assert_frame_equal(pd.read_csv(APP / "data" / name), pd.read_csv(io.StringIO(text)), atol=2e-4)


@pytest.mark.parametrize("name", ["reproduction", "flanker", "surround", "timing"])
def test_examples_fit_without_cautions_and_their_charts_are_valid(name):
    project, contents = example_seed(name)
    study = Bench(project, contents.__getitem__).study(project.analyses[0])
    assert study.fit.converged and not study.fit.cautions
    assert "95% CI" in repr(study.fit) and "<table" in study.fit._repr_html_()
    for figure in study_manuscript(study, figures=True).figures:
        assert go.Figure(press.restyled(figure, 185).to_dict()).data


@pytest.fixture
def server(tmp_path):
    (tmp_path / PUBLISHED.folder).mkdir(parents=True)
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    ) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running, f"http://127.0.0.1:{running.server_port}", tmp_path / PUBLISHED.folder / "ortho.csv"
        running.shutdown()


def test_a_download_is_checked_and_kept_for_offline_use(server, tmp_path):
    running, host, file = server
    file.write_bytes(b"something else")
    with pytest.raises(InputError, match="not the published file"):
        PUBLISHED.load(host, tmp_path / "cache")
    file.write_bytes(CONTENT)
    assert PUBLISHED.load(host, tmp_path / "cache") == [("ortho.csv", CONTENT)]
    running.shutdown()
    running.server_close()
    assert PUBLISHED.load(host, tmp_path / "cache") == [("ortho.csv", CONTENT)]
    with pytest.raises(InputError, match="internet connection"):
        PUBLISHED.load(host, tmp_path / "empty cache")

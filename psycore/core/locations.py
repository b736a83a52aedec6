"""Where the app's files are, and the user's."""

import os
from pathlib import Path

import platformdirs

_PARENT = Path(__file__).resolve().parents[2]
# A wheel installs app.py, pages/, data/ and .streamlit/ beside the package; a checkout has them at its top.
APP = _PARENT / "psycore_app" if (_PARENT / "psycore_app").is_dir() else _PARENT


def home() -> Path:
    """The folder under which projects are kept."""
    return Path(os.environ.get("PSYCORE_HOME") or platformdirs.user_data_dir("psycore", appauthor=False)).absolute()

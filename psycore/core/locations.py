"""Where the app's files are."""

from pathlib import Path

_PARENT = Path(__file__).resolve().parents[2]
# A wheel installs app.py, pages/, data/ and .streamlit/ beside the package; a checkout has them at its top.
APP = _PARENT / "psycore_app" if (_PARENT / "psycore_app").is_dir() else _PARENT

"""The Python script that reproduces a fit. A user's text enters it only inside escaped string literals."""

import pprint

from psycore.core.choices import plain
from psycore.export.paper import TEMPLATES
from psycore.project.analysis import Study
from psycore.tables.reading.sheet import ReadOptions


def python_script(study: Study) -> str:
    analysis, usual = study.analysis, plain(ReadOptions())
    read = {name: value for name, value in plain(analysis.read).items() if value != usual[name]}
    values = {
        "files": list(study.inputs.table.files) or ["data.csv"],
        "read": read,
        "steps": plain(analysis.traced[0]),
        "choices": plain(analysis.spec),
    }
    literals = {name: pprint.pformat(value, width=100, sort_dicts=False) for name, value in values.items()}
    return TEMPLATES.get_template("analysis.py.j2").render(model=analysis.model, **literals)

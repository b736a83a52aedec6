import math

import pytest

from psycore.core.errors import InputError
from psycore.present import press, theme

TRACES = [theme.points([1, 100], [0, 1], theme.BLUE, "a"), theme.points([1, 100], [1, 0], theme.ORANGE, "b")]


def test_levels_differ_without_colour():
    chart = theme.figure(TRACES, "x", "y")
    assert len({trace.marker.symbol for trace in press.restyled(chart, 85).data}) == 2
    grey = press.restyled(chart, 85, style=press.Style(ink="grey"))
    assert [trace.marker.color for trace in grey.data] == ["rgba(0,0,0,1)", "rgba(110,110,110,1)"]
    assert chart.data[0].marker.color == theme.BLUE


def test_titles_and_limits_apply_to_every_panel():
    chart = theme.panels({"one": TRACES, "two": TRACES}, "a < b", "y", xaxis={"type": "log"})
    assert press.texts(chart).x == "a < b"
    layout = press.restyled(chart, 174, 50, edits=press.Edits(y="Up", x_limits=(2, None))).layout
    assert (layout.yaxis.title.text, layout.yaxis2.title.text) == ("Up", "")
    assert list(layout.xaxis2.range) == [math.log10(2), None]
    with pytest.raises(InputError, match="above zero"):
        press.restyled(chart, 174, edits=press.Edits(x_limits=(0, 1)))

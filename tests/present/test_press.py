import math

import pandas as pd
import pytest

from psycore.core.errors import InputError
from psycore.present import charts, press, theme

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


def test_long_names_of_rows_leave_room_for_the_chart_and_its_axis_title():
    rows = pd.DataFrame({"estimate": 1, "lower": 0, "upper": 2}, index=["a long name of a term " * 3, "short"])
    layout = press.restyled(charts.forest({"": rows}, "a long title of the axis " * 3), 165).layout
    name, title = (max(map(len, text.split("<br>"))) for text in (layout.yaxis.ticktext[1], layout.xaxis.title.text))
    assert name <= 32 and name + title < 95  # letters of 8 pt in 165 mm


def test_panels_with_the_same_rows_name_them_once():
    effects = pd.DataFrame({"a": [0, 1], "b": [1, 0]}, index=["S1", "S2"])
    layout = charts.caterpillar(effects, effects).layout
    assert (layout.yaxis.showticklabels, layout.yaxis2.showticklabels) == (True, False)


def test_on_paper_a_charts_note_is_in_its_caption():
    chart = theme.with_note(theme.figure(TRACES, "x", "y", "2 < 3 are drawn."), "From 3 rows.")
    assert (press.restyled(chart, 85).layout.title.text, press.caption(chart)) == ("", "From 3 rows. 2 < 3 are drawn.")

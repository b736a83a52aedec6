import plotly.graph_objects as go

from psycore.present import theme
from psycore.present.labels import NO_LABELS, ColumnLabel, Labels, LevelLabel


def test_a_log_axis_has_whole_numbers_as_ticks():
    figure = theme.figure([theme.points([0.01, 0.6], [0, 1])], "x", "y", xaxis={"type": "log"})
    assert list(figure.layout.xaxis.ticktext) == ["0.01", "0.02", "0.03", "0.05", "0.1", "0.2", "0.3", "0.5"]


def test_levels_take_the_users_order_names_and_colours():
    labels = Labels(columns={"c": ColumnLabel(levels=(LevelLabel(value="2", name="hard", colour="#000000"),))})
    assert theme.looks(labels, "c", [1.0, 2.0]) == [(2, "hard", "#000000"), (1, "1", theme.ORANGE)]


def test_pages_hold_every_panel_once_and_long_titles_stay_apart():
    keys = [f"participant of the second experiment in the morning {number}" for number in range(50)]
    pages = [theme.paged(keys, page)[0] for page in range(theme.page_count(50))]
    assert [key for page in pages for key in page] == keys
    figure = go.Figure(theme.panels({key: [theme.points([0], [0])] for key in pages[0]}, "x", "y").to_dict())
    titles = [title.text for title in figure.layout.annotations]
    assert len(set(titles)) == 24
    assert max(len(line) for title in titles for line in title.split("<br>")) <= 14  # 100 px


def test_a_level_that_names_a_colour_has_it_and_no_two_levels_share_one():
    found = {
        look.name: look.colour for look in theme.looks(NO_LABELS, "ink", ["Blue", "green", "neutral", "RED", "red"])
    }
    assert (found["Blue"], found["green"], found["RED"]) == (theme.BLUE, theme.GREEN, theme.NAMED["red"])
    assert len(set(found.values())) == 5

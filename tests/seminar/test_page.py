import json

import numpy as np

from psycore import seminar
from psycore.present import theme
from psycore.present.projector import LARGER, enlarged
from tests.pages.user import User


def chart(me):
    return json.loads(me.app.get("plotly_chart")[0].proto.spec)


def position(me):
    (slider,) = chart(me)["layout"]["sliders"]
    return slider["steps"][slider["active"]]["label"]


def test_a_position_outlasts_a_new_sample_but_not_a_reset_or_another_meaning_of_the_slider():
    me = User("seminar").set("Lesson", "4. What a PSE is")
    first = position(me)
    me.set("Position", "60").click("New sample")
    title = chart(me)["layout"]["title"]["text"]
    assert title[3:-4].replace("<br>", " ") == seminar.lesson("pse").scene(1).positions[-1].takeaway
    assert position(me.click("Reset")) == first and me["Sample"].value == 0
    assert position(me.set("Position", "60").set("The slider changes", "One slip")) == "1"


def test_a_chart_for_the_projector_has_larger_marks_and_the_same_data():
    chart = theme.figure([theme.points([1, 2], [3, 4], size=10), theme.line([1, 2], [3, 4], width=2)], "x", "y")
    large = enlarged(chart)
    assert (large.data[0].marker.size, large.data[1].line.width) == (10 * LARGER, 2 * LARGER)
    assert large.layout.xaxis.tickfont.size == LARGER * chart.layout.xaxis.tickfont.size
    assert chart.data[0].marker.size == 10 and np.array_equal(
        large.to_dict()["data"][0]["y"], chart.to_dict()["data"][0]["y"]
    )

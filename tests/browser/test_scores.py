"""A published ANOVA, from the authors' file of trials by clicks alone."""

import pandas as pd


def test_visual_search_in_autism_reaches_the_authors_f(visit, lab_data):
    me = visit("data").upload(lab_data / "scores" / "search.csv.gz").sees("23,600 rows").tab("Clean")
    for column, value in [("corr", "1"), ("outlier", "False")]:
        me.choose("Column", column).choose("Values", value).click("Add step")
    me.go("Scores & ANOVA").choose("Conditions", "distractor_prevalence")
    me.sees("the effect of singleton depended on group (F(1, 57) = 13.86, p < .001)", "25.72", "9.97")
    me.tab("Scores").click("Wide", "radio")
    assert pd.read_csv(me.download("Download the scores")).shape == (59, 6)

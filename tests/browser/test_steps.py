"""From trials and a workbook to each participant's scores, with no script."""

import pandas as pd
from playwright.sync_api import expect


def test_exclude_compute_join_and_summarise(visit, tmp_path):
    trials = pd.DataFrame(
        {
            "participant": [f"{number:02d}" for number in range(1, 13) for _ in range(10)],
            "cue": ["valid", "invalid"] * 60,
            "correct": [row % 10 >= (6 if row < 10 else 1) for row in range(120)],
            "rt": [0.3 + row / 1000 for row in range(120)],
        }
    )
    trials.to_csv(tmp_path / "cueing.csv", index=False)
    with pd.ExcelWriter(tmp_path / "people.xlsx") as book:
        pd.DataFrame({"participant": range(1, 12), "age": range(21, 32)}).to_excel(book, sheet_name="Ages", index=False)
        trials.to_excel(book, sheet_name="Larger", index=False)

    me = visit("data").upload(tmp_path / "cueing.csv").tab("Clean")
    me.choose("Add a step", "Keep or drop rows by an expression").enter("Condition", "correct == 1").click("Add step")
    me.choose("Add a step", "Exclude participants by a rule").enter("Lowest kept", 0.5).click("Add step")
    me.sees("could not exclude anyone").click("Move the step")
    me.sees("1 participant whose mean of correct was below 0.5 (01; 10 rows")

    me.choose("Add a step", "Compute a column")
    me.field("Expression").locator("input").fill("ifelse(cue == valid, 1000 * rt, 0)")  # no Enter: it is live
    expect(me.page.locator("mark")).to_have_text("valid")
    me.enter("Expression", "round(1000 * rt)").sees("result runs from 311 to 419").click("Add step")

    me.choose("Add a step", "Join a participant table")
    me.field("Participant table").locator("input[type=file]").set_input_files(tmp_path / "people.xlsx")
    me.settle().click("Sheet and read options").choose("Sheet or table", "Ages").click("Read again")
    me.page.keyboard.press("Escape")
    me.sees("had no match for participant 12").click("Add step")

    me.choose("Add a step", "Summarise").sees("This gives 11 rows of 2 columns")

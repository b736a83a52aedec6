"""The Robustness tab, as a user meets it."""


def test_a_check_takes_an_added_value_and_goes_whole_into_the_report(visit):
    user = visit("location_scale").tab("Robustness")
    user.sees("holds in all 10 variants", "The conclusion hangs on no single participant")
    user.page.get_by_text("Choices that are varied").click()
    user.settle().choose("Trimming", "1 to 2", listed="Add: 1 to 2")
    user.sees("holds in 10 of 12 variants (2 that could not be fitted)")
    user.page.get_by_role("tabpanel").get_by_role("button", name="Add to report").click()
    user.settle().sees("In the report")
    user.go("Report").sees("1 (yours)", "It would remove every row", "Variants, in the order of their estimates")

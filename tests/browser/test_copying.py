READ = "async (kind) => (await (await navigator.clipboard.read())[0].getType(kind)).text()"


def copied(visitor, noun):
    visitor.page.get_by_role("button", name=f"Copy the {noun}").locator("visible=true").first.click()
    return [visitor.page.evaluate(READ, kind) for kind in ("text/html", "text/plain")]


def test_a_table_and_the_paragraph_are_copied_with_their_italics(visit):
    visitor = visit("scores")
    visitor.context.grant_permissions(["clipboard-read"])
    markup, text = copied(visitor, "table")
    assert "<i>F</i>" in markup and "border-bottom" in markup and "color:" not in markup
    assert text.startswith("Term\tF\tdf1")

    markup, text = copied(visitor.tab("Export"), "text")
    assert "<i>F</i>(1, 30)" in markup and "η<sub>p</sub>²" in markup
    assert text.startswith("For each of 32 participants") and "F(1, 30) = " in text and "Copy" not in text

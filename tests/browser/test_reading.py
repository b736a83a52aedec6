import pandas as pd


def test_a_lab_folder_is_cleaned_with_a_click_each(visit, tmp_path):
    rows = "".join(f"{word},{n},0.{500 + 7 * n}\n" for n, word in enumerate(["red", "None"] * 6))
    for who in (1, 2, 3):
        (tmp_path / f"0{who}_stroop.csv").write_text(f"word,trials.thisN,rt\n,,{who}.5\n{rows}")
    pd.DataFrame({"participant": [1, 2, 3], "age": [21, 67, 30]}).to_csv(tmp_path / "demographics.csv", index=False)
    user = visit("data").upload(sorted(tmp_path.iterdir()))
    user.sees("Left out demographics", "3 of 39 rows look like instructions")
    user.click("Drop instruction rows").sees("36 rows").click("Take the participant from the file name")
    user.sees("has age for 3 of the 3 participants").click("Add these columns")
    user.tab("Clean").sees("Add age from demographics")
    user.tab("How it was read").enter("Text encoding", "klingon").sees("no text encoding 'klingon'")

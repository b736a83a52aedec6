import os
import random

import pytest

from psycore.core.errors import InputError
from psycore.explore import Explorer
from psycore.explore.recipes import RECIPES
from psycore.present import printed
from tests.odd_tables import odd_table

COLUMNS = ("colour", "panels", "condition", "along", "across", "trial", "previous", "accuracy", "against")


@pytest.mark.parametrize("seed", range(int(os.environ.get("STRESS_SEEDS", "40")) // 2))
def test_any_choice_of_columns_gives_a_picture_or_a_message(seed):
    rng, (data, names) = random.Random(seed), odd_table(seed)
    data = data.reset_index(drop=True)
    gone = (
        (data.index % 7 == 3) | (data[names["group"]] == data[names["group"]].iloc[-1])
        if seed % 3 == 0
        else data.index < 0
    )
    explorer = Explorer(data[~gone], data[gone])
    for kind in RECIPES:
        given = {field: rng.choice(list(data)) for field in ("outcome", *COLUMNS) if rng.random() < 0.3}
        given |= {
            "log": rng.random() < 0.3,
            "identity": rng.random() < 0.3,
            "follow": data[names["group"]].dropna().iloc[0],
        }
        try:
            picture = explorer.show(kind, participant=rng.choice([names["group"]] * 4 + [None]), **given)
            assert picture.figure.data
        except InputError:
            continue
        assert "nan" not in picture.caption.lower().split()
        assert all(len(printed.written(table.head(3)).columns) for table in picture.tables.values())

import pytest

from psycore.present import words


@pytest.mark.parametrize(
    "phrase", ["an ordinal", "a gamma", "a one-sample t test", "an 8 × 2", "an 11 × 2", "a 2 × 8", "an Age", "a unit"]
)
def test_the_article_follows_the_sound(phrase):
    assert words.one(phrase.partition(" ")[2]) == phrase

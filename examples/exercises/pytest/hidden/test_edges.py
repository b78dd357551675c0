import pytest

from words import count_words


def test_letter_case():
    assert count_words("Go go GO") == {"go": 3}


@pytest.mark.parametrize("text", ["", " \n "])
def test_no_words(text):
    assert count_words(text) == {}

from words import count_words


def test_each_word_once():
    assert count_words("red fish") == {"red": 1, "fish": 1}


def test_repeated_word():
    assert count_words("no no no") == {"no": 3}

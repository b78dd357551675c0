def count_words(text: str) -> dict[str, int]:
    """From each word of the text, in lower case, to the number of times that it comes."""
    raise NotImplementedError

import random

import pytest


@pytest.fixture(scope="session")
def pairs(sample_texts):
    """Documents of six sentences, whose summary is the one with the word that marks it."""
    generator = random.Random(0)
    words = " ".join(sample_texts["en"]).lower().split()
    words = [word for word in words if word.isalpha() and word != "new"]
    texts, summaries = [], []
    for _ in range(80):
        sentences = [generator.sample(words, 7) for _ in range(6)]
        key = generator.randrange(6)
        sentences[key][1:4] = ["new"] * 3
        sentences = [" ".join(each).capitalize() + "." for each in sentences]
        texts.append(sentences)
        summaries.append(sentences[key])
    return texts, summaries

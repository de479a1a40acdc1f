"""Seeded text with the statistics of real prose: a few common words, a long tail of rare ones, and unique ids."""

import random
from itertools import accumulate

COMMON = """
    the to and of a you your is in for it that we on with this can be have order will not are if or please as at from
    account was by has refund our an delivery help payment been days would customer may when shipping item after about
    invoice return plan policy address number within team request should details check product email time more update
"""
VOCABULARY = 50_000
CORPUS_WORDS = 3_000_000
_SYLLABLES = [
    start + vowel + end for start in "bcdfglmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "s", "l")
]


class Prose:
    def __init__(self, seed: int) -> None:
        rng = random.Random(seed)
        made_up = {"".join(rng.choices(_SYLLABLES, k=rng.choice((2, 2, 3, 3, 4)))): None for _ in range(VOCABULARY)}
        self.vocabulary = [*COMMON.split(), *sorted(made_up, key=len)]
        zipf = list(accumulate(1 / (rank + 2.7) for rank in range(len(self.vocabulary))))
        words = rng.choices(self.vocabulary, cum_weights=zipf, k=CORPUS_WORDS)
        self._corpus = " ".join(word + ("." if index % 13 == 0 else "") for index, word in enumerate(words))

    def text(self, rng: random.Random, letters: int) -> str:
        start = self._corpus.index(" ", rng.randrange(len(self._corpus) - 100_000)) + 1
        return self._corpus[start : self._corpus.index(" ", start + int(letters * rng.uniform(0.5, 1.5)))]

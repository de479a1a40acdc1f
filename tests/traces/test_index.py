import random
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tenants.db import tenant
from traces.models import Segment
from traces.search import index, segments


@given(st.lists(st.binary(min_size=1, max_size=40).filter(lambda word: b" " not in word), unique=True))
def test_a_words_hash_is_its_own_wherever_it_stands(words):
    together = segments.hashes(b"  ".join(words))[0].tolist()
    assert together == [segments.hashes(word)[0][0] for word in words]
    assert len(set(together)) == len(words)


def test_texts_that_fill_several_slabs_keep_their_places():
    rng = random.Random(1)
    texts = [b" ".join(b"w%d" % rng.randrange(9000) for _ in range(rng.choice([0, 5, 25_000]))) for _ in range(20)]
    assert sum(map(len, texts)) > 3 * segments.SLAB_BYTES
    hashed = [segments.hashes(text)[0].tolist() for text in texts]
    expected = {word << segments.PLACE_BITS | place for place, words in enumerate(hashed) for word in words}
    assert segments.invert(texts).tolist() == sorted(expected)


@pytest.mark.parametrize("seed", range(2))
def test_the_index_agrees_with_plain_sets_through_merges_and_deletions(project, seed):
    rng = random.Random(seed)
    vocabulary = [b"w%d" % number for number in range(5000)]
    held = defaultdict(set)
    with tenant(project.id):
        for version in range(1, 90):
            numbers = rng.sample(range(1, 600), rng.choice([1, 3, 60]))
            ended = [number for number in numbers if rng.random() < 0.5]
            index.retire(project.id, ended)
            for number in ended:
                held.pop(number, None)
            entries = []
            for number in numbers[: -1 if version % 5 == 0 else None]:
                words = [vocabulary[int(5000 ** rng.random()) - 1] for _ in range(rng.randint(1, 300))]
                held[number].update(words)
                entries.append((number, version, b" ".join(words)))
            index.add(project.id, entries)
        assert Segment.objects.filter(project_id=project.id).count() < 25
        assert set(index.lacking(project.id, b"unused", [700])) == {*held, 700}
        assert set(index.lacking(project.id, b"w3", [])) == {n for n in held if b"w3" not in held[n]}
        for _ in range(100):
            wanted = {vocabulary[int(5000 ** rng.random()) - 1] for _ in range(rng.randint(1, 3))}
            found = index.holding(project.id, b" ".join(wanted))
            assert set(found) == {number for number, words in held.items() if wanted <= words}

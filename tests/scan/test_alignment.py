import random
from difflib import SequenceMatcher

from core.methods.scan.alignment import Stretch, aligned


def test_the_alignment_is_that_of_difflib():
    rng = random.Random(0)
    for _ in range(1500):
        tokens = rng.choice(["ab", "abcde", "abcdefghijklmnopqrstuvwxyz"])
        old = rng.choices(tokens, k=rng.randrange(40))
        new = old.copy()
        for _ in range(rng.randrange(6)):
            place = rng.randrange(len(new) + 1)
            new[place : place + rng.randrange(5)] = rng.choices(tokens + "XY", k=rng.randrange(5))
        wanted = range(*sorted(rng.choices(range(len(new) + 1), k=2)))
        opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        stretches = [Stretch(range(*code[1:3]), range(*code[3:])) for code in opcodes]
        assert aligned(old, new, wanted) == [each for each in stretches if set(each.new) & set(wanted)]


def test_a_long_document_is_aligned_at_once():
    """With difflib this takes minutes."""
    old = random.Random(0).choices(["the", "of", "late", "parcel", "."], k=100_000)
    new = old.copy()
    new[10], new[40_000], new[99_000] = "teh", "prcel", "ltae"
    assert aligned(old, new, range(40_000, 40_001)) == [Stretch(range(40_000, 40_001), range(40_000, 40_001))]

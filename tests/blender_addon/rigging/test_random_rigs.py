"""Rigs that nobody has looked at get the right bones, or a question."""

from collections import Counter

import pytest
from random_rigs import outcome

# What each could be mistaken for, by the seeds of rigs that tempt it.
TEMPTING = {
    "a long neck for the head": (75, 153, 309, 2049),
    "a hat for the head": (3, 323),
    "a finger for a long hand": (85, 103, 111, 215),
    "a twist bone for a short hand": (105, 469, 1489, 3251),
    "a forearm for a long hand": (10111,),
    "long hair for the arms": (91, 170, 270),
}


@pytest.mark.parametrize("kind", TEMPTING)
def test_a_likeness_does_not_mislead_silently(kind):
    for seed in TEMPTING[kind]:
        assert outcome(seed)[0] in ("right", "asked"), outcome(seed)


def test_nearly_all_are_mapped_with_no_question():
    counts = Counter(outcome(seed)[0] for seed in range(40))
    assert counts["right"] >= 34 and counts["right"] + counts["asked"] == 40

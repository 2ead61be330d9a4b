import numpy as np
from skimage.measure import label

from wenyuan.training.synthesis.running import run
from wenyuan.training.synthesis.shorthand import scripts


def medians(*strokes):
    return np.array([(x, y, number) for number, stroke in enumerate(strokes) for x, y in stroke], np.float32)


def mouth(left, side):
    right, top, bottom = left + side, -side / 2, side / 2
    return (
        [(left, top), (left, bottom)],
        [(left, top), (right, top), (right, bottom)],
        [(left, bottom), (right, bottom)],
    )


CROSS = [(0, 0), (0.45, 0)], [(0.22, -0.4), (0.22, 0.4)]
BARS = [[(-0.4, y), (0.4, y)] for y in (-0.3, 0, 0.3)]
SCRIPTS = scripts({"口": medians(*mouth(-0.3, 0.6)), "叶": medians(*mouth(-0.45, 0.3), *CROSS), "三": medians(*BARS)})


def test_a_part_is_found_at_another_size_and_nowhere_else():
    assert [{end for end, _ in options} for options in SCRIPTS["叶"].short_cuts] == [{3}, set(), set(), set(), set()]
    assert not any(SCRIPTS["三"].short_cuts)


def test_a_hurried_pen_joins_strokes():
    def pieces(hurry):
        corners = SCRIPTS["三"].corners(0, np.random.default_rng(0))
        return np.mean([label(run(corners, hurry, 60, seed) > 0.5).max() for seed in range(20)])

    assert pieces(0.0) > 2.8
    assert pieces(1.0) < 2.5

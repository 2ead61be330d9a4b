"""Ordering, on detections whose right order a reader can see."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wenyuan.glyphs.cutting import cut_glyph
from wenyuan.layout import boxes as geometry
from wenyuan.layout.affine import rotation
from wenyuan.layout.detector import Detected, Detections, _tiles
from wenyuan.layout.order import find_lines
from wenyuan.layout.outputs import STRIDE, Role
from wenyuan.layout.patches import loose_ink, with_top_strokes
from wenyuan.layout.views import find_skew
from wenyuan.records.page import REGIONS


def detected(glyphs, rules=()):
    """Each glyph is its centre's x and y, its side and its role."""
    x, y, sides, roles = np.array(glyphs, float).T
    boxes = geometry.around(np.c_[x, y], np.c_[sides, sides])
    found = Detections(boxes, np.full(len(x), 0.9), np.eye(len(Role))[roles.astype(int)], 0 * x, np.zeros(len(x), int))
    ruled = np.zeros((300, 300), bool)
    ruled[[y // STRIDE for y in rules]] = True
    return Detected(found, found.take([]), ruled)


def lines(page, direction="vertical"):
    found = find_lines(page, direction).lines
    return [found.detection[found.line == number].tolist() for number in np.unique(found.line)]


def column(x, top, count, side=24, role=Role.BODY):
    return [(x, top + 26 * row, side, role) for row in range(count)]


@pytest.mark.parametrize("roles", [(Role.RIGHT, Role.LEFT), (Role.BODY, Role.BODY)], ids=["told", "not told"])
def test_a_note_gives_its_right_half_and_then_its_left(roles):
    right, left = column(109, 102, 2, 16, roles[0]), column(91, 102, 2, 16, roles[1])
    page = detected(column(100, 50, 2) + right + left + column(100, 154, 2) + column(60, 50, 3))
    assert lines(page) == [list(range(8)), [8, 9, 10]]


def test_a_speck_on_the_axis_does_not_break_a_note():
    page = detected(column(109, 50, 4, 16, Role.RIGHT) + column(91, 50, 4, 16, Role.LEFT) + [(100, 89, 6, Role.BODY)])
    page.glyphs.scores[-1] = 0.2
    assert lines(page) == [list(range(8))]


def test_a_rule_parts_cells_and_two_frames_part_tiers():
    upper, lower = column(100, 50, 2) + column(60, 50, 2), column(100, 180, 2) + column(60, 180, 2)
    assert lines(detected(upper + lower, rules=[128])) == [[0, 1], [4, 5], [2, 3], [6, 7]]
    assert lines(detected(upper + lower, rules=[100, 156])) == [[0, 1], [2, 3], [4, 5], [6, 7]]


def test_columns_that_lean_apart_stay_whole():
    glyphs = [(300 - 40 * n + (2 - n) * 1.5 * row, 50 + 26 * row, 24, Role.BODY) for n in range(5) for row in range(20)]
    assert lines(detected(glyphs)) == np.arange(100).reshape(5, 20).tolist()


def test_a_seal_is_in_no_line_and_a_strip_is_not_body():
    page = detected(column(140, 50, 3, role=Role.STRIP) + column(100, 50, 3) + column(40, 50, 2, role=Role.SEAL))
    assert [REGIONS[region] for region in find_lines(page, "vertical").lines.region] == 3 * ["strip"] + 3 * ["body"]


def regions(page):
    found = find_lines(page, "vertical").lines
    return [REGIONS[region] for region in found.region[np.argsort(found.detection)]]


def test_a_narrow_column_within_the_strips_is_text():
    strips = column(400, 50, 6, role=Role.STRIP) + column(20, 50, 6, role=Role.STRIP)
    parentage = column(330, 50, 4, 16, Role.STRIP)
    page = detected(strips + parentage + column(280, 50, 8) + column(230, 50, 8))
    assert regions(page) == 12 * ["strip"] + 20 * ["body"]


def test_a_single_glyph_amid_the_columns_is_no_strip():
    page = detected(column(280, 50, 8) + column(240, 50, 1, role=Role.STRIP) + column(200, 50, 8))
    assert regions(page) == 17 * ["body"]


def test_small_columns_above_the_frame_are_a_note_in_the_margin():
    note = [(x, 20 + 18 * row, 16, Role.BODY) for x in (200, 178) for row in range(4)]
    page = detected(note + column(200, 130, 12) + column(160, 130, 12), rules=[100])
    assert regions(page) == 8 * ["margin"] + 24 * ["body"]


def test_a_title_alone_in_a_corner_is_the_text():
    assert regions(detected(column(400, 50, 3, role=Role.MARGIN))) == 3 * ["body"]


def test_rules_across_the_columns_make_a_table():
    page = detected(
        [glyph for x in (200, 160, 120) for top in (30, 130, 230) for glyph in column(x, top, 2)], [92, 192]
    )
    cells = find_lines(page, "vertical").lines.cell[::2, :2]
    assert cells.tolist() == [[row, place] for row in range(3) for place in range(3)]


@pytest.mark.parametrize("degrees", [-15, -0.4, 0, 7])
def test_the_skew_of_a_grid_is_not_one_of_its_diagonals(degrees):
    boxes = detected([glyph for n in range(12) for glyph in column(28 * n, 0, 12)]).glyphs.boxes
    assert find_skew(geometry.mapped(boxes, rotation(degrees))) == pytest.approx(-degrees, abs=0.1)


@given(st.integers(1, 1200))
def test_tiles_answer_for_every_cell_once(blocks):
    cells = [np.arange(tile.start // STRIDE, tile.stop // STRIDE)[own] for tile, own in _tiles(32 * blocks)]
    assert np.concatenate(cells).tolist() == list(range(32 * blocks // STRIDE))


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(0, 50)), max_size=25))
def test_neighbours_agree_with_comparing_all_pairs(points):
    points = np.array(points, float).reshape(-1, 2)
    near = (np.abs(points[:, None] - points).max(2) < 9.5) & ~np.eye(len(points), dtype=bool)
    assert sorted(np.transpose(geometry.neighbours(points, 9.5)).tolist()) == np.argwhere(near).tolist()


def test_a_box_is_raised_over_its_top_stroke_but_not_over_the_foot_of_the_glyph_above():
    darkness = np.zeros((200, 40), np.uint8)
    darkness[[16, 17, 106, 107], 8:26] = 255
    boxes = np.array([[5, 20, 29, 40], [5, 84, 29, 106], [5, 110, 29, 130]], float)
    assert with_top_strokes(loose_ink(darkness, boxes), boxes, np.ones(3, bool), 24)[:, 1].tolist() == [16, 84, 110]


@pytest.mark.parametrize(("top", "height"), [(27, 43), (10, 40)])
def test_a_cut_keeps_a_stroke_that_ends_by_its_box_and_not_a_neighbour(top, height):
    darkness = np.zeros((100, 100), np.uint8)
    darkness[top:30, 40:60] = darkness[30:70, 30:34] = darkness[60:70, 30:70] = 255
    assert len(cut_glyph(darkness, np.array([30.0, 30, 70, 70]), 40)) == height

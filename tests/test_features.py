import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from wenyuan.glyphs.cutting import cut_glyph
from wenyuan.glyphs.features import WIDTHS, describe
from wenyuan.glyphs.gradients import gradient_features
from wenyuan.glyphs.ink import as_glyph
from wenyuan.glyphs.line_elements import FALLING, HORIZONTAL, RISING, VERTICAL, contour, line_elements
from wenyuan.glyphs.normalization import fit_warp, normalize
from wenyuan.glyphs.zones import membership


def bars(*rows, side=64):
    glyph = np.zeros((side, side), np.uint8)
    glyph[list(rows)] = 255
    return glyph


def elements(glyph, zoning="fuzzy"):
    glyph = np.ascontiguousarray(glyph)
    return line_elements(glyph, fit_warp(glyph, "linear"), zoning)


@pytest.mark.parametrize(
    ("glyph", "plane"),
    [
        (bars(30), HORIZONTAL),
        (bars(30).T, VERTICAL),
        (np.eye(64, dtype=np.uint8)[::-1] * 255, RISING),
        (np.eye(64, dtype=np.uint8) * 255, FALLING),
    ],
)
def test_a_stroke_fills_only_its_own_plane(glyph, plane):
    assert np.flatnonzero(elements(glyph).sum((1, 2))).tolist() == [plane]


def test_hard_zones_count_the_length_in_each_zone():
    counts = elements(bars(20), "hard")[HORIZONTAL]
    assert np.flatnonzero(counts.sum(1)).tolist() == [2]
    assert counts.sum() == pytest.approx(63 / 64)


def test_fuzzy_zones_move_less_than_hard_ones_when_a_stroke_crosses_a_border():
    def movement(zoning):
        before, after = elements(bars(31), zoning), elements(bars(33), zoning)
        return np.linalg.norm(after - before) / np.linalg.norm(before)

    assert movement("hard") == pytest.approx(np.sqrt(2))
    assert movement("fuzzy") < movement("hard") / 2


def test_membership_falls_from_the_centre_of_a_zone():
    weights = membership(32, "fuzzy")[3]
    assert weights.argmax() in (13, 14)
    assert (np.diff(weights[14:24]) < 0).all()
    assert (membership(32, "hard").sum(0) == 1).all()


def test_the_contour_of_a_block_is_its_rim():
    assert contour(np.full((3, 4), 255, np.uint8)).astype(int).tolist() == [[1, 1, 1, 1], [1, 0, 0, 1], [1, 1, 1, 1]]


def test_nonlinear_normalization_spreads_crowded_strokes():
    def gaps(method):
        inked = normalize(bars(0, 6, 12, 63), method)[:, 32] > 0
        return np.diff(np.flatnonzero(np.diff(inked, prepend=False) & inked))

    assert gaps("linear").max() > 7 * gaps("linear").min()
    assert gaps("nonlinear").max() < 1.8 * gaps("nonlinear").min()


def test_a_flat_glyph_stays_flat():
    assert (normalize(np.full((4, 64), 255, np.uint8)).any(1)).sum() < 24


def test_gradients_tell_the_top_of_a_bar_from_its_bottom():
    glyph = bars(*range(16, 48))
    planes = gradient_features(glyph, fit_warp(glyph, "linear"))
    assert planes[2, :4].sum() > 50 * planes[2, 4:].sum()
    assert planes[6, 4:].sum() > 50 * planes[6, :4].sum()


def test_polarity_margins_and_paper_shade_do_not_matter():
    ink = np.pad(bars(4, 5, 6, 20, 21, 22, side=28), 9)
    expected = as_glyph(255 - ink)
    assert expected.shape == (19, 28)
    for image in (ink, 200 - ink // 2, np.pad(255 - ink, 30, constant_values=255)):
        assert np.array_equal(as_glyph(image), expected)


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_any_image_gives_finite_features(image):
    for kind, width in WIDTHS.items():
        rows = describe([as_glyph(image), image], kind)
        assert rows.shape == (2, width)
        assert np.isfinite(rows).all()


def test_blank_has_no_features():
    assert not describe([as_glyph(np.full((9, 9), 255))], "gradient").any()


def test_a_stroke_that_runs_into_the_frame_is_kept_and_the_frame_is_not():
    page = np.zeros((120, 120), np.uint8)
    page[82:, :] = page[40:82, 58:62] = page[48:52, 42:54] = 255
    assert cut_glyph(page, np.array([40, 40, 80, 80]), 40).shape == (40, 20)

"""What the detector says of each cell of a page. Training writes these maps, and reading decodes them."""

from enum import IntEnum


class Role(IntEnum):
    BODY = 0
    RIGHT = 1  # the halves of a double-line note
    LEFT = 2
    STRIP = 3  # a centre strip or a running title
    MARGIN = 4  # beyond the frame, or on a facing page
    PUNCTUATION = 5  # with a place of its own in the line
    SEAL = 6
    CIRCLE = 7  # reading marks, which stand beside the line
    DOT = 8


# A cell is this many pixels wide. The sides of an image are multiples of COARSEST_STRIDE.
STRIDE = 4
COARSEST_STRIDE = 32

# The channels. These four are logits: that the cell is the centre of a glyph, or of a reading mark; that it lies on a
# rule that crosses the columns; that its glyph stands in a horizontal line.
GLYPH, MARK, RULE, HORIZONTAL = range(4)
# From the cell's centre to the glyph's, in OFFSET_UNITs; then the logarithms of width and height in SIZE_UNITs.
OFFSET = slice(4, 6)
SIZE = slice(6, 8)
ROLES = slice(8, 8 + len(Role))
CHANNELS = ROLES.stop
OFFSET_UNIT = 8.0
SIZE_UNIT = 20.0

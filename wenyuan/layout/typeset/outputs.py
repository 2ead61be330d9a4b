"""What the line reader says of each frame of a strip. Training writes these values, and reading decodes them.

A *strip* is a line of print, scaled to an em of EM pixels and centred. A column is turned anticlockwise to make one.
"""

from string import ascii_letters, digits

EM = 32
HEIGHT = 48
# A frame is this many pixels long.
FRAME = 4

# These classes are no signs: a Han glyph, which the recognizer reads; kana or bopomofo; and letters or digits that
# stand upright in a column, which are read again as a strip of their own.
HAN = "漢"
FOREIGN = "あ"
UPRIGHT = "\t"
CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"
ACCENTED = "āáǎàēéěèīíǐìōóǒòūúǔùüöäçñ"
GREEK = "αβγδεθλμπσφωΔΩ"
SYMBOLS = "%-/+=~*&@#$<>'\"°×÷±≤≥→←√□■△▲●◆★※‰§￥£℃"
# A mark that has a narrow form and a wide one is one class, named by the narrow one.
STOPS = ",.:;!?。、"
OPENING = "([“‘「『《〈【〔"
CLOSING = ")]”’」』》〉】〕"
OTHER_MARKS = "—…·〇"
CLASSES = (
    f"{HAN}{FOREIGN}{UPRIGHT} {digits}{ascii_letters}{CIRCLED}{ACCENTED}{GREEK}{SYMBOLS}"
    f"{STOPS}{OPENING}{CLOSING}{OTHER_MARKS}"
)

# The channels: the logit that the frame is the middle of something; its box, in ems from the frame's middle, as left,
# top, right and bottom; and the logits of the classes.
MIDDLE = 0
BOX = slice(1, 5)
LOGITS = slice(5, 5 + len(CLASSES))

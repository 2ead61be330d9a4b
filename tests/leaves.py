"""Small pages that differ in their text, and what an archive says of them."""

import io
from functools import cache

import numpy as np
from conftest import sample
from PIL import Image

import wenyuan
from wenyuan.archive.corrections import Entry, Log
from wenyuan.archive.edits import Edit
from wenyuan.archive.reader import Archive
from wenyuan.training.synthesis.pages import sample_pen, vertical_page


@cache
def _glyphs():
    """Each surely read glyph of the sample book's main text, with its ink."""
    found = []
    for number in range(1, 5):
        pixels = sample(number)[0]
        for glyph in (each for each in wenyuan.read(pixels, "classical").glyphs if not each.note):
            left, top, right, bottom = glyph.box
            found.append((glyph.char, 255 - pixels[top:bottom, left:right]))
    return found


def text(number):
    """That of the page with this number, from 0 to 24."""
    return "".join(char for char, _ in _glyphs()[12 * number :][:12])


def scan(number, lower=0):
    """The page, so many pixels lower on the scanner's glass."""
    page = vertical_page([text(number)[:6], text(number)[6:]], sample_pen(dict(_glyphs())), ruled=False)
    return Image.fromarray(np.pad(page, ((lower, 60 - lower), (0, 0)), constant_values=255))


def png(number, lower=0):
    file = io.BytesIO()
    scan(number, lower).save(file, "PNG")
    return file.getvalue()


def save_pdf(path, *numbers):
    first, *rest = map(scan, numbers)
    first.save(path, "PDF", save_all=True, append_images=rest, quality=95)


def contents(archive):
    """The text of each page, by its book and its name."""
    return {(each.book, each.name): "".join(each.page.text.split()) for each in Archive(archive).readings()}


def correction(archive, book, page, place, char):
    """The entry that the app would log for changing one glyph."""
    reading = Archive(archive).reading(book, page)
    (row,) = Archive(archive).table("pages").query("id == @reading.id").itertuples()
    box = reading.page.glyphs[place].box
    return Entry([Edit(book, page, [box], [(char, box)], scan=row.scan_id, page_id=reading.id)])


def correct(archive, book, page, place, char):
    Log(archive).add(correction(archive, book, page, place, char))


def corrected(number, place, char):
    return text(number)[:place] + char + text(number)[place + 1 :]

import random

import pytest
from conftest import reprocess_here, text_of
from reviewing import Client, reviewing

from wenyuan.archive.applying import apply
from wenyuan.archive.corrections import Entry, Log
from wenyuan.archive.edits import Edit, Slot
from wenyuan.archive.placing import Flow
from wenyuan.archive.reader import Archive
from wenyuan.export.formats import export
from wenyuan.records.page import Box

COLUMN = [Box(0, top, 10, top + 10) for top in (0, 10, 20)]


def after(boxes, replaces, glyphs):
    read = [Slot(str(place), Box(*box), source=place) for place, box in enumerate(boxes)]
    edit = Edit("", "", replaces, [(char, Box(*box)) for char, box in glyphs])
    return "".join(slot.char for slot in apply(read, [("id", edit)], Flow(True)))


def test_edits_relabel_delete_split_merge_and_insert():
    first, second, third = COLUMN
    assert after(COLUMN, [second], [("甲", second)]) == "0甲2"
    assert after(COLUMN, [second], []) == "02"
    assert after(COLUMN, [second], [("甲", [0, 10, 10, 15]), ("乙", [0, 15, 10, 20])]) == "0甲乙2"
    assert after(COLUMN, [second, third], [("甲", [0, 10, 10, 30])]) == "0甲"
    assert after(COLUMN, [], [("甲", [0, 19, 10, 23])]) == "01甲2"
    assert after([], [], [("甲", first)]) == "甲"


def test_an_edit_of_format_1_still_applies_when_the_cuts_change():
    recut = [[0, 0, 10, 9], [1, 10, 10, 14], [0, 15, 9, 21], [0, 22, 10, 30]]
    assert after(recut, [COLUMN[1]], [("甲", COLUMN[1])]) == "0甲3"
    assert after([[side + 1 for side in box] for box in COLUMN], [], [("甲", COLUMN[1])]) == "0甲2"


def test_corrections_survive_a_torn_log_and_reprocessing_and_reach_exports(archive, tmp_path):
    box = Archive(archive).reading("鈔書", "page-1").page.glyphs[0].box
    Log(archive).path.write_text('{"id": "torn", "edi')
    Log(archive).add(entry := Entry([Edit("鈔書", "page-1", [box], [("𠀀", box)])]))
    reprocess_here(archive, "classical-mqdf")
    for format, name in {"txt": "鈔書/page-1.txt", "alto": "鈔書/page-1.xml", "tei": "鈔書.xml"}.items():
        export(Archive(archive), format, tmp_path / format)
        assert "𠀀書小" in (tmp_path / format / name).read_text("utf-8")
    before = Log(archive).path.read_bytes()
    Log(archive).add(Entry(undo=entry.id))
    assert Log(archive).path.read_bytes().startswith(before)
    assert "𠀀" not in text_of(archive)


def standing_edits(archive):
    return list(Log(archive).edits())


def test_an_insertion_stands_once_when_a_new_cut_finds_the_glyph_or_merges_its_neighbours(archive):
    with reviewing(archive) as app:
        glyphs = app.glyphs()
        (left, _, right, bottom) = glyphs[2]["box"]
        sliver = [left, bottom - 4, right, bottom + 4]
        app.replace([], [["添", sliver]], after=glyphs[2]["box"])
    read = [Slot(each["char"], Box(*each["box"]), each["line"], source=place) for place, each in enumerate(glyphs)]
    found = Slot("忝", Box(left, bottom, right, glyphs[3]["box"][1] + 1))
    merged = Slot("合", Box(left, read[2].box.top, right, read[3].box.bottom))
    for cut in (read, [*read[:3], found, *read[3:]], [*read[:2], merged, *read[4:]]):
        assert "".join(slot.char for slot in apply(cut, standing_edits(archive), Flow(True)))[:7] == "鈔書小添記卷一"


def random_step(rng, glyphs, char):
    """A correction, and the place and number of the glyphs that it replaces."""
    place = rng.randrange(len(glyphs) - 1)
    own, other = glyphs[place : place + 2]
    left, top, right, bottom = own["box"]
    steps = [
        ([own], [[char, own["box"]]]),
        ([own], []),
        (
            [own],
            [[char, [left, top, right, (top + bottom) // 2 + 1]], [char, [left, (top + bottom) // 2, right, bottom]]],
        ),
        ([], [[char, [left, bottom - 3, right, bottom + 3]]]),
    ]
    if (own["line"], own["half"]) == (other["line"], other["half"]):
        steps.append(([own, other], [[char, [left, min(top, other["box"][1]), right, max(bottom, other["box"][3])]]]))
    replaced, written = rng.choice(steps)
    edit = {"glyphs": replaced, "written": written}
    return edit | ({} if replaced else {"after": own["box"]}), place + (not replaced), len(replaced)


@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_edits_undos_and_reprocessings_gives_what_a_plain_list_would(archive, seed):
    rng = random.Random(seed)
    with reviewing(archive) as app:
        client = Client(app.url, "tab")
        history, undone = [list(app.text())], []
        for step in range(90):
            draw = rng.random()
            if draw < 0.2 and len(history) > 1:
                client.retrace("undo")
                undone.append(history.pop())
            elif draw < 0.3 and undone:
                client.retrace("redo")
                history.append(undone.pop())
            elif draw < 0.33:
                client.change("check")
                history, undone = [*history, history[-1]], []
            else:
                # Edits crowd into the first columns, so that they meet.
                edit, place, count = random_step(rng, app.glyphs()[:30], chr(0x4E10 + step))
                client.replace(**edit)
                text = history[-1][:place] + [char for char, _ in edit["written"]] + history[-1][place + count :]
                history, undone = [*history, text], []
            if step in (30, 60):
                reprocess_here(archive, "classical", from_scans=True)
            assert list(app.text()) == history[-1]
        glyphs = Archive(archive).reading("鈔書", "page-1").page.glyphs
        assert [glyph.char for glyph in glyphs] == history[-1]


@pytest.mark.parametrize("seed", range(3))
def test_corrections_stand_once_on_any_new_cut(archive, seed):
    rng = random.Random(seed)
    with reviewing(archive) as app:
        first = app.glyphs()
        for step in range(25):
            app.replace(**random_step(rng, app.glyphs()[:40], chr(0x4E10 + step))[0])
        wanted, edits = app.text(), standing_edits(archive)
        app.change("check")
    for _ in range(20):
        shifted = (Box(*(side + rng.randint(-1, 1) for side in each["box"])) for each in first)
        cut = [Slot(each["char"], box, each["line"], source=0) for each, box in zip(first, shifted, strict=True)]
        assert "".join(slot.char for slot in apply(cut, edits, Flow(True))) == wanted
        scrambled = [slot._replace(char="誤") for slot in rng.sample(cut, len(cut) // 2)]
        assert "".join(slot.char for slot in apply(scrambled, standing_edits(archive), Flow(True))) == wanted

"""The tasks that train recognizers."""

from wenyuan.tasks.common import as_task, in_place
from wenyuan.training import glyph_table, shipped, shipped_detector, shipped_mqdf, statistical

spool_samples = as_task(statistical.spool_samples, "features")
fit_recognizer = in_place(statistical.fit_recognizer, "fit LDA and MQDF")

draw_fonts = in_place(shipped.draw_fonts, "draw fonts")
build_language = in_place(shipped.build_language, "count n-grams")
build_context = in_place(shipped.build_context, "train context network")
build_detector = in_place(shipped_detector.build_detector, "train detector")
cut_book = in_place(glyph_table.cut_book, "cut and label glyphs")
build_network = in_place(shipped.build_network, "train network")
build_line_reader = in_place(shipped.build_line_reader, "train line reader")
build_punctuator = in_place(shipped.build_punctuator, "train punctuator")
spool_mqdf_shard = as_task(shipped_mqdf.spool_shard, "synthesize")
spool_mqdf_torn = in_place(shipped_mqdf.spool_torn, "synthesize torn glyphs")
spool_mqdf_book = in_place(shipped_mqdf.spool_book, "take real glyphs")
build_mqdf = in_place(shipped_mqdf.build_mqdf, "fit LDA and MQDF")

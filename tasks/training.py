"""The tasks that train recognizers."""

from wenyuan.tasks.common import in_place
from wenyuan.tasks.workers import Remote
from wenyuan.training import glyph_table, shipped, shipped_detector, statistical

spool_samples = Remote(statistical.spool_samples, "features")
fit_recognizer = in_place(statistical.fit_recognizer, "fit LDA and MQDF")

draw_fonts = in_place(shipped.draw_fonts, "draw fonts")
build_language = in_place(shipped.build_language, "count n-grams")
build_detector = in_place(shipped_detector.build_detector, "train detector")
cut_book = in_place(glyph_table.cut_book, "cut and label glyphs")
build_network = in_place(shipped.build_network, "train network")
spool_mqdf_shard = Remote(shipped.spool_mqdf_shard, "synthesize")
build_mqdf = in_place(shipped.build_mqdf, "fit LDA and MQDF")

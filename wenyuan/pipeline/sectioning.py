"""Giving each new page its section."""

from bisect import bisect

from wenyuan.archive.page_row import PageRow
from wenyuan.pipeline.jobs import PageJob
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.recorded import Recorded
from wenyuan.reading.finish import SECTION_PAGES

# A section may grow by this factor to take in pages that were missed among its own.
_OVERFULL = 1.2


class Sections:
    def __init__(self, recorded: Recorded, plan: Plan) -> None:
        self._plan = plan
        self._damaged = recorded.damaged
        self._filled = recorded.filled.copy()
        self._last_section = max([*self._filled, *recorded.damaged], default="000000")

    def place(self, new: list[PageJob], recorded: list[PageRow]) -> set[str]:
        """Plan a book's new pages. Returns the section that its last pages share with them, if there is one.

        A page that was missed joins its neighbour, and pages that continue the book fill its last section. Others are
        cut in hundreds, and short runs share a file.
        """
        recorded = sorted(recorded, key=lambda row: row.scan.order) if new else []
        orders = [row.scan.order for row in recorded]
        rest = []
        continued = set()
        for page in new:
            place = bisect(orders, page.scan.order)
            section = recorded[min(place, len(recorded) - 1)].section if recorded else ""
            is_missed = place < len(recorded)
            if section and self._filled[section] < SECTION_PAGES * (_OVERFULL if is_missed else 1):
                self._fill(section, [page])
                if not is_missed:
                    continued.add(section)
            else:
                rest.append(page)
        for start in range(0, len(rest), SECTION_PAGES):
            pages = rest[start : start + SECTION_PAGES]
            is_open = self._last_section in self._filled and self._last_section not in self._damaged
            if not is_open or self._filled[self._last_section] + len(pages) > SECTION_PAGES:
                self._last_section = f"{int(self._last_section) + 1:06}"
            self._fill(self._last_section, pages)
        return continued

    def _fill(self, section: str, pages: list[PageJob]) -> None:
        self._filled[section] += len(pages)
        for page in pages:
            self._plan.add(section, page)

"""What a reading ends by saying: which models read it, and which pages need a look."""

from collections.abc import Mapping, Sequence

from wenyuan.cli.console import tell
from wenyuan.records.naming import counted
from wenyuan.records.page import DoubtfulPage

_MOST_NAMED = 20


def tell_models(pages_by_model: Mapping[str, int]) -> None:
    if used := [f"{name} ({counted(count, 'page')})" for name, count in pages_by_model.items() if name]:
        tell(f"Read with {' and '.join(used)}.")


def tell_doubts(pages: Sequence[DoubtfulPage], total: int) -> None:
    """Name the worst of the doubtful pages, of which there are `total`."""
    if total:
        tell(
            f"{counted(total, 'page')} may be badly read"
            + (f"; the worst {_MOST_NAMED}:" if total > _MOST_NAMED else ":")
        )
    for page in sorted(pages, key=lambda page: page.expected_accuracy)[:_MOST_NAMED]:
        tell(f"  {page.name}: expected accuracy {page.expected_accuracy:.2f} ({', '.join(page.flags)})")

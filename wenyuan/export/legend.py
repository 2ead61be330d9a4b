"""What the editions that people read say of how they were made."""

from wenyuan.edition.book import AUTOMATIC, Edition
from wenyuan.export.markup import software_version


def legend(edition: Edition) -> list[str]:
    sentences = [f"Read from scans by Wenyuan {software_version()}. Doubtful characters are underlined."]
    sentences += edition.notices
    if edition.punctuation_notice == AUTOMATIC:
        sentences.append("Automatic marks are red, and checked ones black.")
    return sentences

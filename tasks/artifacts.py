"""What runs leave on the dashboard. A dashboard that cannot be reached never stops the work."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx
from prefect import artifacts, get_client, runtime
from prefect.client.schemas.filters import ArtifactFilter

from wenyuan.io.credentials import without_secrets

logger = logging.getLogger(__name__)


@contextmanager
def best_effort() -> Iterator[None]:
    try:
        yield
    except (httpx.HTTPError, RuntimeError) as error:
        logger.warning("The dashboard was not updated: %s", error)


def escaped(value: object) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[^\w .,%]|_", lambda match: f"&#{ord(match[0])};", " ".join(without_secrets(str(value)).split()))


def markdown_table(rows: Iterable[Mapping[str, Any]]) -> str:
    rows = list(rows)
    if not rows:
        return "None."
    cells = [
        [f"{each:.4g}" if isinstance(each, float) else escaped("" if each is None else each) for each in row.values()]
        for row in rows
    ]
    lines = [[escaped(name.replace("_", " ")) for name in rows[0]], ["---"] * len(rows[0]), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def publish(key: str, title: str, markdown: str) -> None:
    with best_effort():
        artifacts.create_markdown_artifact(markdown, key, title)


def publish_table(key: str, title: str, rows: Iterable[Mapping[str, Any]]) -> None:
    publish(key, title, markdown_table(rows))


def clear_artifacts() -> None:
    """Delete those that the present flow run has from an earlier attempt."""
    if runtime.flow_run.run_count > 1:
        own = ArtifactFilter.model_validate({"flow_run_id": {"any_": [runtime.flow_run.id]}})
        with best_effort(), get_client(sync_client=True) as client:
            for artifact in client.read_artifacts(artifact_filter=own):
                client.delete_artifact(artifact.id)

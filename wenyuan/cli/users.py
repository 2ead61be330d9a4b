"""Commands on the people who may proofread an archive."""

from typing import Annotated

import typer

from wenyuan.cli import options
from wenyuan.cli.console import tell
from wenyuan.review.users import TEAM_PORT, Users

app = typer.Typer(help="The people who may proofread an archive.", no_args_is_help=True)


def _users(archive: options.ArchivePath) -> Users:
    from wenyuan.archive.store import Store

    return Users(Store(archive).path)


@app.command()
def add(
    archive: options.ArchivePath,
    name: str,
    base_url: Annotated[
        str, typer.Option(help="The address at which they reach the app.")
    ] = f"http://127.0.0.1:{TEAM_PORT}",
    lead: Annotated[bool, typer.Option("--lead", help="They may add, read again and remove books.")] = False,
) -> None:
    """Print a personal link. Any that the person had before stops working."""
    print(f"{base_url.rstrip('/')}/login?token={_users(archive).add(name, lead)}")
    tell("The link is not stored, and cannot be shown again. It works under any address of the app.")


@app.command()
def remove(archive: options.ArchivePath, name: str) -> None:
    """Revoke a person's link at once. Their corrections stay."""
    _users(archive).remove(name)
    print(f"Removed {name}.")
    if not _users(archive).listed():
        tell("Nobody can log in now. Add a user or, to work without logins, delete the archive's users.json.")


@app.command("list")
def list_users(archive: options.ArchivePath) -> None:
    """Name everyone who has a link."""
    for name, is_lead in _users(archive).listed():
        print(f"{name} (lead)" if is_lead else name)

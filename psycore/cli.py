"""The `psycore` command. Each command imports what it needs, so that help answers at once."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from psycore.core import progress
from psycore.core.console import SPELL_OUT
from psycore.core.errors import InputError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
Files = Annotated[
    list[Path] | None,
    typer.Argument(
        help="The data: files, folders or ZIPs, and any joined table. A project may hold its own.", exists=True
    ),
]


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    share: Annotated[
        bool, typer.Option("--share", help="Let a class on your network in, and show its QR code.")
    ] = False,
    address: Annotated[
        str | None,
        typer.Option(envvar="STREAMLIT_SERVER_ADDRESS", help="Listen on this one of the computer's addresses."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="With --share: the name by which the class reaches this computer.")
    ] = None,
) -> None:
    """Mixed models, psychometric curves and location-scale models. With no command, start the app."""
    if context.invoked_subcommand:
        return
    from psycore.launch import launch

    try:
        raise typer.Exit(launch(port, browser, share, address, name))
    except InputError as error:
        _say(str(error), err=True)
        raise typer.Exit(2) from None


@app.command()
def link(address: Annotated[str, typer.Argument(help="The app's address.")] = "http://127.0.0.1:8501") -> None:
    """Print the owner's link, for a browser that the app takes for a guest. Whoever has it can open your projects."""
    from psycore.project.owner import owner_key

    with _working():
        _say(f"{address.rstrip('/')}/?key={owner_key()}")


@app.command()
def run(
    analysis: Annotated[
        Path, typer.Argument(help="A .psycore project, a saved analysis or a certificate.", exists=True, dir_okay=False)
    ],
    out: Annotated[Path, typer.Option(help="The folder for the report, tables and certificate.", file_okay=False)],
    files: Files = None,
    overwrite: Annotated[bool, typer.Option(help="Write into a folder that already has files.")] = False,
) -> None:
    """Run a project or a saved analysis. Exits 1 if it cannot, or if any part gives no certified result."""
    from psycore.export.batch import run_file
    from psycore.export.bundle import write_all
    from psycore.present import words

    with _working():
        if not overwrite and out.exists() and any(out.iterdir()):
            raise InputError(f"The folder {out} is not empty. Choose another, or add --overwrite.")
        batch = run_file(analysis, files or [])
        written = write_all(batch.exports, out)
        others = sorted(path.name for path in out.iterdir() if path not in written)
    _say("\n".join([*batch.lines, f"Wrote {len(written)} files to {out}."]))
    if others:
        _say(f"The folder also holds {words.listing(others)}, which this run did not write.")
    raise typer.Exit(0 if batch.complete else 1)


@app.command()
def verify(
    certificate: Annotated[
        Path, typer.Argument(help="The certificate, or a .psycore project.", exists=True, dir_okay=False)
    ],
    files: Files = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the checklist as JSON.")] = False,
) -> None:
    """Check a certificate against the original files. Exits 0 if it holds, and 1 if not."""
    from psycore.export.batch import verify_file
    from psycore.project.verify import Check, Verification

    with _working():
        try:
            result = verify_file(certificate, files or [])
        except InputError as error:
            result = Verification((Check("Input", False, str(error)),))
    checks = [check._asdict() for check in result.checks]
    content = {"valid": result.valid, "checks": checks, "remarks": result.remarks}
    _say(json.dumps(content, indent=1) if as_json else repr(result))
    raise typer.Exit(0 if result.valid else 1)


def _say(text: str, err: bool = False) -> None:
    """Without control characters from the data, and in whatever the terminal can encode."""
    encoding = sys.stdout.encoding or "utf-8"
    shown = "".join(character if character.isprintable() or character == "\n" else " " for character in text)
    typer.echo(shown.encode(encoding, SPELL_OUT).decode(encoding), err=err)


@contextmanager
def _working() -> Iterator[None]:
    """Tell progress once a second, and turn bad input into a message."""
    last, state = time.monotonic(), "Working"

    def listen(fraction: float | None, doing: str) -> None:
        nonlocal last, state
        state = state if fraction is None else f"{doing}: {fraction:.0%}"
        if time.monotonic() - last > 1:
            last = time.monotonic()
            _say(state, err=True)

    try:
        with progress.watched(listen):
            yield
    except InputError as error:
        _say(str(error), err=True)
        raise typer.Exit(1) from None
    except OSError as error:
        _say(f"Cannot use {error.filename} ({error.strerror}). Check its permissions.", err=True)
        raise typer.Exit(1) from None

"""`retrace key add`, `list` and `revoke`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from deploy.commands.options import SiteOption
from deploy.terminal import JsonFlag, print_json, print_table, say

app = typer.Typer(help="Keys for workers on other machines.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="What to call the worker.")]


@app.command()
def add(
    name: Name,
    site: SiteOption,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The key file. Default: NAME.key.")
    ] = None,
    camera: Annotated[
        list[str] | None,
        typer.Option(help="A camera it may write to; repeat for more. Default: any but the hub's."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Allow a worker in, and write the key file to copy to its machine."""
    from pipeline.keys import make_key

    out = out or Path(f"{name}.key")
    make_key(site, name, out, camera or ())
    if as_json:
        print_json({"name": name, "file": out, "cameras": camera or []})
    else:
        say(f"Made {out}, which is a secret. Move it to the worker's machine, and run there:")
        say(f"retrace worker --hub HOST:PORT --key {shlex.quote(out.name)} SOURCE...")


@app.command("list")
def list_keys(site: SiteOption, as_json: JsonFlag = False) -> None:
    """List the workers that are allowed in."""
    from msgspec import to_builtins

    from pipeline.keys import allowed_workers

    workers = allowed_workers(site)
    if as_json:
        print_json(to_builtins(workers))
    else:
        rows = [(one.name, ", ".join(one.cameras) or "any", one.public) for one in workers]
        print_table(["Worker", "Cameras", "Public key"], rows)


@app.command()
def revoke(name: Name, site: SiteOption, as_json: JsonFlag = False) -> None:
    """Shut a worker out, at once. What it sent stays."""
    from pipeline.keys import revoke_key

    revoke_key(site, name)
    if as_json:
        print_json({"revoked": name})
    else:
        say(f"The key of {name} no longer works.")

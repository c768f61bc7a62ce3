"""The command line: parse, call, print.

Commands import what is heavy when they run, so that `--help` and short runs start at once.
"""

import gc
import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from manyarms.cli import abtest, compare, errors, options, plugins, run

__all__ = ["app", "main"]

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
app.command()(run.run)
app.command()(compare.compare)
app.command()(abtest.plan)
app.command()(abtest.analyze)
app.command()(abtest.replay)
app.command("list")(plugins.list_built_ins)
app.command()(plugins.check)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"manyarms {version('manyarms')}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
def _manyarms(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Simulate multi-armed bandits, compare policies, and plan experiments.

    \b
    Examples:
      manyarms run --rates 0.3,0.5,0.4 --rounds 10 --trace
      manyarms compare --rates 3%,4%,5% --report report.html
      manyarms compare --help
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    arguments = options.join_rates(list(sys.argv[1:] if arguments is None else arguments))
    gc.set_threshold(50_000)  # importing and compiling make many objects, and little garbage
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label such as ε must not cost the results
        sys.stdout.reconfigure(errors="backslashreplace")
    with errors.reported():
        typer.main.get_command(app).main(arguments, prog_name="manyarms", obj=arguments)

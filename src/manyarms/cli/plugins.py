"""`manyarms list` and `manyarms check`."""

import inspect
from typing import Annotated, Any

import attrs
import typer

from manyarms.cli import errors, options, output
from manyarms.core import Environment, Policy


def list_built_ins(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="Describe this one in full.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show the built-in policies and environments.

    \b
    Examples:
      manyarms list
      manyarms list thompson
    """
    from manyarms.experiments import catalogue, match

    groups = {"policies": catalogue(Policy), "environments": catalogue(Environment)}
    if name is not None:
        classes = groups["policies"] | groups["environments"]
        name = match(name, classes, "policy or environment")
        entry = _entry(name, classes[name]) | {"help": inspect.getdoc(classes[name])}
        if as_json:
            output.print_json(entry)
        else:
            typer.echo(f"{_spec(entry)}\n\n{entry['help']}")
        return
    listed = {key: [_entry(*pair) for pair in group.items()] for key, group in groups.items()}
    if as_json:
        output.print_json(listed)
        return
    for key, entries in listed.items():
        typer.echo(f"{key.capitalize()}\n")
        for entry in entries:
            typer.echo(f"  {_spec(entry)}")
            output.print_text(entry["summary"], indent=6)
        typer.echo()
    output.print_text("Parameters show their defaults; one that shows ? must be given.")


def _entry(name: str, cls: type) -> dict[str, Any]:
    from manyarms.experiments import describe

    parameters = {}
    for key, parameter in inspect.signature(cls).parameters.items():
        default = parameter.default
        if default is attrs.NOTHING:
            default = attrs.fields_dict(cls)[key].default.factory()  # type: ignore[union-attr]
        parameters[key] = None if default is parameter.empty else describe(default).replace("'", "")
    summary = " ".join((inspect.getdoc(cls) or "").partition("\n\n")[0].split())
    return {"name": name, "class": cls.__name__, "parameters": parameters, "summary": summary}


def _spec(entry: dict[str, Any]) -> str:
    listed = ",".join(f"{key}={value or '?'}" for key, value in entry["parameters"].items())
    return f"{entry['name']}:{listed}".removesuffix(":")


def check(
    policy: Annotated[str | None, options.spec("The policy to check.")] = None,
    environment: Annotated[
        str | None, options.spec("The environment to check. A policy is checked in it.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Test your own policy or environment for common mistakes.

    The exit status is 1 if it finds one.

    \b
    Examples:
      manyarms check --policy my_file.py:MyPolicy:bonus=2
      manyarms check --environment my_file.py:MyEnvironment
    """
    if policy is None and environment is None:
        raise ValueError("give --policy, such as --policy my_file.py:MyPolicy, or --environment")
    from manyarms.checks import CheckFailed, check_environment, check_policy
    from manyarms.experiments import parse_environment, parse_policy

    arms = None if environment is None else parse_environment(environment)
    player = None if policy is None else parse_policy(policy)
    names = [type(plugin).__name__ for plugin in (arms, player) if plugin is not None]
    verdict: dict[str, Any] = {"checked": names, "passed": True, "rule": None, "detail": None}
    verdict["broken"] = {}
    text = f"{' and '.join(names)} passed every check."
    try:
        with output.progress_bar():
            if arms is not None:
                check_environment(arms)
            if player is not None:
                check_policy(player, arms)
    except CheckFailed as failure:
        verdict |= {"passed": False, "rule": failure.rule, "detail": failure.detail}
        verdict["broken"] = failure.broken
        text = f"Failed: {failure}{errors.place_in_plugin(failure)}"
    if as_json:
        output.print_json(verdict)
    else:
        output.print_lines(text)
    raise typer.Exit(0 if verdict["passed"] else 1)

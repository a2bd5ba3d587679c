"""Command-line options, made from the declaration of the settings."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from rsmap.settings import Settings
from rsmap.settings.config import load_settings

# Group -> setting -> placeholder. A setting that is not listed here is set through --config.
GROUPS: dict[str, dict[str, str | None]] = {
    "Classes": {"ontology": "NAME|FILE", "classes": "A,B,C", "examples": "PATH", "examples_field": "COLUMN"},
    "Grid": {"patch": "N", "stride": "N", "detail": None},
    "Method": {
        "model": "NAME|FILE",
        "profile": "NAME|FILE|none",
        "quality": None,
        "method": None,
        "prior": None,
        "smooth": None,
    },
    "Abstention and novelty": {"coverage": "SHARE", "max_risk": "SHARE", "false_alarm": "SHARE", "min_area": "HA"},
    "Reading": {"bands": "R,G,B", "sensor": "NAME", "range": "LOW,HIGH", "aoi": "FILE", "mask": "FILE|none"},
    "Compute": {"device": "NAME", "chunk": "N", "workers": "N", "scheduler": "ADDRESS"},
}
PLACES = {name: group for group, names in GROUPS.items() for name in names}

Handler = Callable[..., Any]


class GroupedCommand(click.Command):
    """A command whose help lists its own options first, then the settings group by group."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in ("Options", *GROUPS)}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[PLACES.get(parameter.name or "", "Options")].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def settings_options(*wanted: str, without: tuple[str, ...] = ()) -> Callable[[Handler], Handler]:
    """Add `--config` and the options of the wanted groups or settings (all, if none is named).

    The command receives them as one argument, `settings`.
    """
    names = [name for name, group in PLACES.items() if not wanted or name in wanted or group in wanted]
    names = [name for name in names if name not in without]

    def decorate(command: Handler) -> Handler:
        @functools.wraps(command)
        def with_settings(*args: Any, config: Path | None, **options: Any) -> Any:
            values = {name: options.pop(name) for name in names}
            given = {name: value for name, value in values.items() if value not in (None, ())}
            return command(*args, settings=load_settings(config, **given), **options)

        handler: Handler = with_settings
        for name in reversed(names):
            handler = _option(name)(handler)
        config_help = "A YAML file of settings, rare ones included. Options win over it."
        return click.option("--config", type=click.Path(path_type=Path), metavar="FILE", help=config_help)(handler)

    return decorate


def _option(name: str) -> Callable[[Handler], Handler]:
    """Values stay text and default to None: Settings parses them, and knows what was left out."""
    field, flag = Settings.model_fields[name], name.replace("_", "-")
    text = field.description or ""
    if field.annotation is bool:
        return click.option(f"--{flag}/--no-{flag}", name, default=None, help=text)
    if field.default not in (None, (), "auto"):
        text += f"  [default: {field.default}]"
    kinds = (field.annotation, *get_args(field.annotation))
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    return click.option(
        f"--{flag}",
        name,
        type=click.Choice(choices) if choices else str,
        multiple=get_origin(field.annotation) is tuple,
        metavar=GROUPS[PLACES[name]][name],
        help=text,
    )

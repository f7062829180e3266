"""Options that several commands share, each declared once.

An option that is not given is not passed on, so the defaults live in the Python API alone.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(path_type=Path, readable=False)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def choice(*names: str) -> click.Choice[str]:
    return click.Choice(names)


def file_option(name: str, help: str, **more: Any) -> Decorator:
    return click.option(name, type=FILE, metavar="FILE", help=help, **more)


force = click.option("--force", is_flag=True, help="Replace files that exist; never an input.")
quiet = click.option("--quiet", is_flag=True, help="Print only written paths, errors and losses.")
workers = click.option("--workers", type=int, metavar="N", help="Threads. [default: every core]")
common = together(
    click.option(
        "-o",
        "--output",
        metavar="PATH",
        help="A file or a folder. [default: a new name beside the input]",
    ),
    click.option(
        "--format", metavar="TYPE", help="png, jpg, tif, webp or avif. [default: the input's]"
    ),
    click.option(
        "--quality",
        type=choice("draft", "normal", "best"),
        help="Time against care. [default: normal]",
    ),
    click.option(
        "--seed", type=int, metavar="N", help="Another seed, another arrangement. [default: 0]"
    ),
    click.option(
        "--metadata",
        type=choice("safe", "all", "none"),
        help="safe leaves out location, serial numbers and people's names. [default: safe]",
    ),
    workers,
    file_option("--sheet", "Also write the inputs and the result side by side."),
    force,
    quiet,
)
batch = together(
    common,
    click.option("--resume", is_flag=True, help="Keep outputs that exist, and do the rest."),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares storage."
    ),
)
images = click.argument("images", nargs=-1, required=True, type=FILE, metavar="IMAGE...")
coherence = click.option(
    "--coherence",
    type=float,
    metavar="X",
    help="Higher gives longer strokes, less true to the image. [default: 1]",
)
patches = together(
    coherence,
    click.option(
        "--patch-size", type=int, metavar="N", help="Odd; larger keeps larger shapes. [default: 5]"
    ),
    click.option(
        "--levels",
        type=int,
        metavar="N",
        help="The most pyramid levels; fewer keep only fine structure.",
    ),
)
color_from = click.option(
    "--color-from",
    type=choice("auto", "image", "example"),
    help="Whose colours the synthesised part has. [default: auto, which is mostly the image's]",
)
patch_method = click.option(
    "--method",
    type=choice("patches", "classic"),
    help="The engine, or the 2001 algorithm. [default: patches]",
)
green = click.option(
    "--green",
    type=choice("auto", "up", "down"),
    help="A normal map's green: up is OpenGL's, down DirectX's. [default: auto]",
)
mask_is = click.option(
    "--mask-is",
    type=choice("auto", "light", "dark", "opaque", "clear", "changed"),
    help="Which part of a mask is marked; changed is for a painted copy. [default: auto]",
)
material = together(
    file_option("--avoid", "A mask, light where the example is not to be used.", multiple=True),
    mask_is,
    click.option("--flip", is_flag=True, help="Use the example's mirror images too."),
    click.option("--rotate", is_flag=True, help="Use its quarter turns too."),
    click.option(
        "--map",
        "maps",
        type=FILE,
        metavar="FILE",
        multiple=True,
        help="An aligned map to carry along. May repeat.",
    ),
    click.option(
        "--normal-map",
        "normal_maps",
        type=FILE,
        metavar="FILE",
        multiple=True,
        help="The same, with vectors that turn.",
    ),
    green,
    file_option("--save-field", "Store the field, for `remap`."),
    patch_method,
    patches,
    common,
)
filter_method = click.option(
    "--method",
    type=choice("auto", "fit", "patches", "classic"),
    help="Fit and then synthesise, only one of them, or the 2001 algorithm. [default: auto]",
)

"""Options that several commands share, each declared once.

Their choices and defaults are those of the Python API.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from likewise import defaults

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE = click.Path(path_type=Path, readable=False)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def choice(name: str, choices: object, default: str | None, help: str) -> Decorator:
    """`choices` is a `Literal` type."""
    kind = click.Choice(get_args(choices))
    return click.option(name, type=kind, default=default, show_default=True, help=help)


def number(name: str, default: float, help: str) -> Decorator:
    metavar = "N" if isinstance(default, int) else "X"
    return click.option(name, default=default, show_default=True, metavar=metavar, help=help)


def file_option(name: str, help: str, **more: Any) -> Decorator:
    return click.option(name, type=FILE, metavar="FILE", help=help, **more)


force = click.option("--force", is_flag=True, help="Replace files that exist; never an input.")
quiet = click.option("--quiet", is_flag=True, help="Print only written paths, errors and losses.")
workers = click.option("--workers", type=int, metavar="N", help="Threads. [default: every core]")
_files = together(
    click.option(
        "-o",
        "--output",
        metavar="PATH",
        help="A file or a folder. [default: a new name beside the input]",
    ),
    click.option(
        "--format", metavar="TYPE", help="png, jpg, tif, webp or avif. [default: the input's]"
    ),
    choice(
        "--metadata",
        defaults.Metadata,
        defaults.METADATA,
        "safe leaves out location, serial numbers and people's names.",
    ),
    workers,
)
common = together(
    _files,
    file_option("--sheet", "Also write the inputs and the result side by side."),
    force,
    quiet,
)
seed = number("--seed", defaults.SEED, "Another seed, another arrangement.")
effort = together(
    choice("--quality", defaults.Quality, defaults.QUALITY, "Time against care."), seed
)
_long_work = together(
    click.option("--resume", is_flag=True, help="Keep outputs that exist, and do the rest."),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster that shares storage."
    ),
)
batch = together(common, _long_work)
rate = number("--rate", defaults.RATE, "Frames a second, for a clip that is a folder.")
batch_or_clips = together(
    click.option("--clip", is_flag=True, help="A folder is one clip of numbered frames."),
    rate,
    batch,
)
one_clip = together(rate, _files, force, quiet, _long_work)
images = click.argument("images", nargs=-1, required=True, type=FILE, metavar="IMAGE...")
coherence = number(
    "--coherence", defaults.COHERENCE, "Higher gives longer strokes, less true to the image."
)
patches = together(
    coherence,
    number("--patch-size", defaults.PATCH_SIZE, "Odd; larger keeps larger shapes."),
    click.option(
        "--levels",
        type=int,
        metavar="N",
        help="The most pyramid levels; fewer keep only fine structure.",
    ),
)
color_from = choice(
    "--color-from", defaults.ColorFrom, defaults.AUTO, "Whose colours the synthesised part has."
)
green = choice(
    "--green",
    defaults.Green,
    defaults.AUTO,
    "A normal map's green: up is OpenGL's, down DirectX's.",
)
mask_is = choice(
    "--mask-is",
    defaults.MaskIs,
    defaults.AUTO,
    "Which part of a mask is marked; changed is for a painted copy.",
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
        help="An existing map of the example, to carry along. May repeat.",
    ),
    click.option(
        "--normal-map",
        "normal_maps",
        type=FILE,
        metavar="FILE",
        multiple=True,
        help="The same for a normal map, whose vectors turn.",
    ),
    green,
    file_option("--save-field", "Store the field, for `remap`."),
    choice(
        "--method",
        defaults.PatchMethod,
        defaults.PATCH_METHOD,
        "The engine, or the 2001 algorithm.",
    ),
    patches,
    effort,
    common,
)
filter_method = choice(
    "--method",
    defaults.FilterMethod,
    None,
    "auto (the default) fits, then synthesises; local needs no model; classic is from 2001.",
)
model = click.option(
    "--model",
    type=click.Path(path_type=Path, resolve_path=True, readable=False),  # workers start elsewhere
    metavar="FOLDER",
    help="A copy of facebook/dinov2-small, in place of the download.",
)
strength = number("--strength", defaults.STRENGTH, "From 0, no change, to 2.")
scale = number("--scale", defaults.STROKE_SCALE, "The size of brush marks.")
model_method = choice(
    "--method", defaults.ModelMethod, defaults.MODEL_METHOD, "With an 88 MB model, or without."
)

"""Image processing by example: show a before and an after, and Likewise does likewise.

An image is a path, a NumPy array, a Pillow image or an earlier result. Integers span their
type and floats 0 to 1. Every verb returns a `Result`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from likewise.batches.plan import Batch as Batch
    from likewise.batches.run import Outcome as Outcome
    from likewise.engine.field import Field as Field
    from likewise.errors import InputError as InputError
    from likewise.errors import LikewiseError as LikewiseError
    from likewise.errors import Loss as Loss
    from likewise.errors import OptionError as OptionError
    from likewise.errors import OutputError as OutputError
    from likewise.image.picture import Picture as Picture
    from likewise.image.read import read as read
    from likewise.image.write import check_output as check_output
    from likewise.result import Result as Result
    from likewise.result import sheet as sheet
    from likewise.result import thumbnail as thumbnail
    from likewise.runtime.job import Progress as Progress
    from likewise.runtime.memory import check_memory as check_memory
    from likewise.runtime.output import abandon_writes as abandon_writes
    from likewise.runtime.output import check_destination as check_destination
    from likewise.tasks.colorize.colorizer import Colorizer as Colorizer
    from likewise.tasks.colorize.colorizer import colorize as colorize
    from likewise.tasks.colorize.palette import Palette as Palette
    from likewise.tasks.colorize.palette import palette as palette
    from likewise.tasks.fill.fill import fill as fill
    from likewise.tasks.filters.filter import Filter as Filter
    from likewise.tasks.filters.filter import apply as apply
    from likewise.tasks.filters.filter import learn as learn
    from likewise.tasks.filters.stylize import stylize as stylize
    from likewise.tasks.material import remap as remap
    from likewise.tasks.paint import paint as paint
    from likewise.tasks.synthesize import synthesize as synthesize
    from likewise.tasks.texture.texture import texture as texture
    from likewise.tasks.upscale.upscale import upscale as upscale

# Loaded on first use, so that importing the package, and `--help`, cost nothing.
_MODULES = {
    "batches.plan": ["Batch"],
    "batches.run": ["Outcome"],
    "errors": ["InputError", "LikewiseError", "Loss", "OptionError", "OutputError"],
    "engine.field": ["Field"],
    "image.picture": ["Picture"],
    "image.read": ["read"],
    "image.write": ["check_output"],
    "runtime.output": ["abandon_writes", "check_destination"],
    "result": ["Result", "sheet", "thumbnail"],
    "runtime.memory": ["check_memory"],
    "runtime.job": ["Progress"],
    "tasks.colorize.colorizer": ["Colorizer", "colorize"],
    "tasks.colorize.palette": ["Palette", "palette"],
    "tasks.filters.filter": ["Filter", "apply", "learn"],
    "tasks.filters.stylize": ["stylize"],
    "tasks.fill.fill": ["fill"],
    "tasks.material": ["remap"],
    "tasks.texture.texture": ["texture"],
    "tasks.upscale.upscale": ["upscale"],
    "tasks.paint": ["paint"],
    "tasks.synthesize": ["synthesize"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'likewise' has no attribute {name!r}")
        return getattr(import_module(f"likewise.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__

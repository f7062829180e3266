"""From a picture to the bytes of a file format."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyvips

from likewise.arrays import to_depth, to_float
from likewise.errors import OutputError
from likewise.image import exif, png
from likewise.image.picture import Picture
from likewise.image.profiles import in_space
from likewise.image.vips import VipsImage, reason, set_block, to_vips, uses_vips

_DEFAULT_DPI = 72.0, 72.0
_XMP_ORIENTATION = re.compile(rb"""(tiff:Orientation(?:=["']|>))\d""")
_CLASSIC_TIFF_BYTES = 3_500_000_000  # past this a TIFF needs 64-bit offsets


@dataclass(frozen=True)
class Format:
    name: str
    saver: str
    depths: tuple[str, ...]
    """The sample types it holds, shallowest first."""
    alpha: bool = True
    grey: bool = True
    longest_side: int = 10_000_000
    options: dict[str, object] = field(default_factory=dict)


_JPEG = Format(
    "JPEG",
    "jpegsave",
    ("uint8",),
    alpha=False,
    longest_side=65_500,
    options={"Q": 95, "subsample_mode": "off"},
)
_TIFF = Format(
    "TIFF",
    "tiffsave",
    ("uint8", "uint16", "float32"),
    options={"compression": "deflate", "level": 3},
)
FORMATS = {
    ".png": Format(
        "PNG", "pngsave", ("uint8", "uint16"), options={"compression": 3, "filter": "paeth"}
    ),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".tif": _TIFF,
    ".tiff": _TIFF,
    ".webp": Format(
        "WebP",
        "webpsave",
        ("uint8",),
        grey=False,
        longest_side=16_383,
        options={"lossless": True, "exact": True, "effort": 1},
    ),
    ".avif": Format(
        "AVIF",
        "heifsave",
        ("uint8",),
        grey=False,
        longest_side=16_384,
        options={"compression": "av1", "Q": 90, "effort": 2, "bitdepth": 8},
    ),
}


def fit_to(format: Format, picture: Picture) -> tuple[Picture, list[str]]:
    """The picture as the format can hold it, and what was lost."""
    losses = []
    color, alpha, dtype = picture.color, picture.alpha, picture.color.dtype
    if alpha is not None and not format.alpha:
        opacity, alpha = to_float(alpha), None
        if opacity.min() < 1:
            color = to_float(color) * opacity + (1 - opacity)
            losses.append(
                f"{format.name} holds no transparency, so it was laid on white; PNG keeps it"
            )
    if dtype.name not in format.depths:
        lost, keeper = ("float", "TIFF") if dtype.kind == "f" else ("16-bit", "PNG or TIFF")
        dtype = np.dtype(format.depths[-1])
        losses.append(
            f"{format.name} holds no {lost} samples, so it has {8 * dtype.itemsize} bits;"
            f" {keeper} keeps them"
        )
    color, alpha = to_depth(color, dtype), None if alpha is None else to_depth(alpha, dtype)
    picture = replace(picture, color=color, alpha=alpha)
    if picture.channels == 1 and not format.grey:
        picture = in_space(picture, None)
        picture = picture.recolored(picture.color.repeat(3, 2))
    return picture, losses


@uses_vips
def encode(picture: Picture, format: Format, path: Path | None) -> bytes:
    """Write a picture that the format can hold to `path`, or return its bytes."""
    across, down = picture.dpi or _DEFAULT_DPI
    image = to_vips(picture.stacked(), picture.channels, picture.profile)
    image = image.copy(xres=across / 25.4, yres=down / 25.4)
    image.set_type(pyvips.GValue.gstr_type, "resolution-unit", "in")
    _attach_metadata(image, picture)
    options = dict(format.options)
    if format is _TIFF:
        options["bigtiff"] = (
            image.width * image.height * image.bands * picture.color.itemsize > _CLASSIC_TIFF_BYTES
        )
    try:
        target = (
            pyvips.Target.new_to_file(os.fsencode(path)) if path else pyvips.Target.new_to_memory()
        )
        getattr(image, f"{format.saver}_target")(target, **options)
    except pyvips.Error as error:
        raise OutputError(reason(error) or "the encoder failed") from error
    if path and format is _TIFF and not options["bigtiff"] and "exif-data" in picture.metadata:
        exif.add_to_tiff(path, picture.metadata["exif-data"])
    if path and format.name == "PNG" and "png-chunks" in picture.metadata:
        png.add_chunks(path, picture.metadata["png-chunks"])
    return b"" if path else bytes(target.get("blob"))


def _attach_metadata(image: VipsImage, picture: Picture) -> None:
    for name, block in picture.metadata.items():
        set_block(
            image, name, _XMP_ORIENTATION.sub(rb"\g<1>1", block) if name == "xmp-data" else block
        )
    if "exif-data" in picture.metadata:
        # libvips keeps only the EXIF tags that also stand as fields, and makes those on loading.
        parsed = pyvips.Image.new_from_buffer(exif.carrier(picture.metadata["exif-data"]), "")
        for name in parsed.get_fields():
            if name.startswith("exif-ifd") and not name.startswith(
                "exif-ifd1"
            ):  # the old thumbnail
                image.set_type(pyvips.GValue.gstr_type, name, parsed.get(name))
    image.set_type(pyvips.GValue.gint_type, "orientation", 1)

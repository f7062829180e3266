"""From a file, or a Pillow image, to upright samples and the blocks that came with them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyvips

from likewise.arrays import Array, to_depth
from likewise.errors import InputError
from likewise.image import exif, png
from likewise.image.vips import VipsImage, from_vips, reason, uses_vips

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = "JPEG, PNG, TIFF, WebP, AVIF, HEIC, GIF or BMP"
_VIPS_LOADERS = ("jpeg", "png", "tiff", "webp", "gif", "heif")
_SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"\xff\xd8\xff", b"\x89PNG", b"GIF8"
_BLOCKS = ("exif-data", "xmp-data", "iptc-data")
_MM_PER_INCH = 25.4
# libjpeg only warns of damage, and fills in grey. These warnings are of habits of some cameras.
_HARMLESS = ("extraneous bytes", "Invalid SOS", "unknown JFIF", "Unknown Adobe")


@dataclass
class Decoded:
    samples: Array
    cmyk: bool = False
    profile: bytes | None = None
    dpi: tuple[float, float] | None = None
    metadata: dict[str, bytes] = field(default_factory=dict)
    frames: int = 1
    lossy: bool = False
    spare_channels: int = 0
    """At the end, and not alpha: a scanner's infrared, or a saved selection."""


def check_size(name: object, width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise InputError(
            f"{name} is {width}x{height}, over this job's limit of {limit / 1e6:g} megapixels;"
            " use a smaller copy"
        )


@uses_vips
def decode_file(path: Path, limit: int) -> Decoded:
    """Decode by content, refusing from the header a picture of more than `limit` pixels."""
    try:
        with path.open("rb") as file:
            start = file.read(12)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist; check its name") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); name an image file") from error
    if (start[:2] == b"BM" and start[6:10] == bytes(4)) or start[4:] == b"ftypavis":
        return _decode_with_pillow(path, limit)  # libvips reads neither BMP nor animated AVIF
    try:
        return _decode_with_vips(path, limit)
    except pyvips.Error as error:
        if "not in a known format" not in str(error):
            raise _damaged(path, reason(error)) from error
        raise (
            _damaged(path, "") if start.startswith(_SIGNATURES) else _not_an_image(path)
        ) from error


@uses_vips
def recognise(paths: Sequence[Path]) -> list[bool]:
    """Whether each file begins like an image, whatever it is called."""

    def is_image(path: Path) -> bool:
        try:
            decode_file(path, 0)  # no picture is within this limit, so only the header is read
        except InputError as error:
            return not isinstance(error, _NotAnImageError)
        return True

    return [is_image(path) for path in paths]


@uses_vips
def sizes(paths: Sequence[Path]) -> list[tuple[int, int]]:
    """Widths and heights by the headers, or zeros where libvips cannot tell."""

    def size(path: Path) -> tuple[int, int]:
        try:
            image = _open(path, "none")
        except pyvips.Error:
            return 0, 0
        return image.width, image.height

    return [size(path) for path in paths]


class _NotAnImageError(InputError):
    pass


def _not_an_image(path: Path) -> InputError:
    return _NotAnImageError(f"{path} is not an image that Likewise reads; use {FORMATS}")


def _damaged(path: Path, why: str) -> InputError:
    detail = f" ({why})" if why else ""
    return InputError(f"{path} is damaged or cut short{detail}; copy or export it again")


def _open(path: Path, fail_on: str) -> VipsImage:
    # Through a source, since libvips would read brackets in a file name as options.
    source = pyvips.Source.new_from_file(os.fsencode(path))
    return pyvips.Image.new_from_source(source, "", access="sequential", fail_on=fail_on)


def _decode_with_vips(path: Path, limit: int) -> Decoded:
    image = _open(path, "error")
    loader, fields = image.get("vips-loader"), image.get_fields()
    if not loader.startswith(_VIPS_LOADERS):
        raise _not_an_image(path)
    check_size(path, image.width, image.height, limit)
    if "heif-compression" in fields and image.get("heif-compression") == "hevc":
        return _decode_heic(path)
    try:
        samples = _samples(_open(path, "warning") if loader.startswith("jpeg") else image)
    except pyvips.Error as error:
        if not any(habit in str(error) for habit in _HARMLESS):
            raise
        samples = _samples(image)
        pyvips.vips_lib.vips_error_clear()  # or this warning would excuse the next file
        if (samples[-4:, -4:] == 128).all():  # only the first warning is told, and this is filling
            raise _damaged(path, "") from error
    orientation = image.get("orientation") if "orientation" in fields else 1
    metadata = {name: image.get(name) for name in _BLOCKS if name in fields}
    frames, spare_channels = image.get("n-pages") if "n-pages" in fields else 1, 0
    if loader.startswith("tiff"):
        metadata["exif-data"], spare_channels = exif.read_from_tiff(path)
    elif loader.startswith("png"):
        metadata["png-chunks"], frames = png.read_chunks(path)
    metadata = {name: block for name, block in metadata.items() if block}
    dpi: tuple[float, float] | None = None
    if image.xres not in (0, 1):  # libvips' words for none
        dpi = round(image.xres * _MM_PER_INCH, 4), round(image.yres * _MM_PER_INCH, 4)
    elif "exif-data" in metadata:
        dpi = exif.resolution(metadata["exif-data"])
    if dpi and 5 <= orientation <= 8:
        dpi = dpi[::-1]
    return Decoded(
        _upright(samples, orientation),
        cmyk=image.interpretation == "cmyk",
        profile=image.get("icc-profile-data") if "icc-profile-data" in fields else None,
        dpi=dpi,
        metadata=metadata,
        frames=frames,
        spare_channels=min(spare_channels, samples.shape[2] - 1),
        lossy=loader.startswith(("jpeg", "webp", "heif", "gif")),
    )


def _samples(image: VipsImage) -> Array:
    if image.interpretation in ("lab", "labs", "labq"):
        image = image.colourspace("srgb" if image.interpretation == "labq" else "rgb16")
    return from_vips(image)


def _upright(samples: Array, orientation: int) -> Array:
    if 5 <= orientation <= 8:
        samples = samples.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    return samples[::-1] if orientation in (3, 4, 7, 8) else samples


def _decode_heic(path: Path) -> Decoded:
    import pi_heif

    try:
        heif = pi_heif.open_heif(path, convert_hdr_to_8bit=False)  # libheif turns it upright
        samples = np.array(heif)
    except (ValueError, EOFError, RuntimeError, SyntaxError, OSError) as error:
        raise _damaged(path, reason(error)) from error
    if samples.dtype == np.uint16:  # the bits were only shifted up, so white is not yet white
        unused = 16 - heif.info["bit_depth"]
        samples = to_depth(samples / np.float32(0xFFFF >> unused << unused), samples.dtype)
    return Decoded(samples, **_described(heif.info), frames=len(heif), lossy=True)


def _decode_with_pillow(path: Path, limit: int) -> Decoded:
    from PIL import AvifImagePlugin, BmpImagePlugin

    # By class, since Image.open has a lower limit of its own on pixels.
    try:
        with path.open("rb") as file:
            is_bmp = file.read(2) == b"BM"
        with (BmpImagePlugin.BmpImageFile if is_bmp else AvifImagePlugin.AvifImageFile)(
            path
        ) as image:
            check_size(path, image.width, image.height, limit)
            return decode_pillow(image)
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError, RuntimeError) as error:
        raise _damaged(path, reason(error)) from error


def decode_pillow(image: Image) -> Decoded:
    from PIL import ImageOps

    frames, lossy = getattr(image, "n_frames", 1), image.format in ("JPEG", "MPO", "WEBP")
    image = ImageOps.exif_transpose(image)
    if image.mode == "I":  # how Pillow holds some 16-bit grey files
        image = image.convert("I;16")
    elif not image.mode.startswith(("I;16", "F", "CMYK")):
        base = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
        image = image.convert(base + "A" * image.has_transparency_data)
    return Decoded(
        np.array(image), image.mode == "CMYK", **_described(image.info), frames=frames, lossy=lossy
    )


def _described(info: dict[Any, Any]) -> dict[str, Any]:
    blocks = {"exif-data": info.get("exif"), "xmp-data": info.get("xmp")}
    dpi = tuple(map(float, info.get("dpi", ())))
    return {
        "profile": info.get("icc_profile"),
        "dpi": dpi if dpi and min(dpi) > 0 else None,
        "metadata": {name: block for name, block in blocks.items() if isinstance(block, bytes)},
    }

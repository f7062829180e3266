"""Animated GIF and WebP."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
import pyvips
from PIL import Image, ImageSequence

from likewise.arrays import Bytes
from likewise.errors import InputError, OutputError
from likewise.image.checks import check_size
from likewise.image.picture import Picture
from likewise.image.profiles import fitting_profile
from likewise.image.vips import reason, uses_vips
from likewise.runtime.job import Job
from likewise.video.files.footage import LARGEST_FRAME, Footage, Timing
from likewise.video.shots import thumbnail

SUFFIXES = ".gif", ".webp"
_TOO_SHORT, _INSTEAD = 10, 100  # milliseconds: browsers show so brief a frame for longer


class Animation(Footage):
    plays = 0
    """How often it is shown, with 0 for ever."""

    @contextmanager
    def _opened(self) -> Iterator[Image.Image]:
        try:
            with Image.open(self.path, formats=["GIF", "WEBP"]) as image:
                yield image
        except InputError:
            raise
        except (OSError, EOFError, IndexError, ValueError) as error:
            raise InputError(
                f"{self.name} is damaged or cut short ({error}); copy or export it again"
            ) from error

    def survey(self, job: Job) -> Iterator[Bytes]:
        times = [0]
        with self._opened() as image:
            check_size(self.name, *image.size, LARGEST_FRAME)
            count, loop = getattr(image, "n_frames", 1), image.info.get("loop")
            # A GIF counts the repeats after its first showing, and a WebP all showings.
            self.plays = 1 if loop is None else loop + (loop > 0 and image.format == "GIF")
            for frame in ImageSequence.Iterator(image):
                job.report("reading", len(times) / count)
                pixels, shown = np.asarray(frame.convert("RGBA")), frame.info.get("duration", 0)
                self.has_alpha |= bool(pixels[..., 3].min() < 255)
                times.append(times[-1] + int(shown if shown > _TOO_SHORT else _INSTEAD))
                yield thumbnail(pixels[..., :3].copy())
            self.shape = image.height, image.width
        self.numbers, self.timing = (
            range(len(times) - 1),
            Timing(Fraction(1, 1000), np.array(times)),
        )

    def read(self, numbers: range) -> Iterator[Picture]:
        with self._opened() as image:
            profile = fitting_profile(image.info.get("icc_profile"), 3)
            for number in numbers:
                image.seek(number)
                pixels = np.asarray(image.convert("RGBA"))
                alpha = pixels[..., 3:].copy() if self.has_alpha else None
                yield Picture(pixels[..., :3].copy(), alpha, profile, sources=(self.path,))


@uses_vips
def write_animation(
    frames: Sequence[Path], timing: Timing, plays: int, suffix: str, path: Path
) -> None:
    """From sRGB PNG files, which are read one at a time."""
    tick = 10 if suffix == ".gif" else 1  # milliseconds
    times = np.rint((timing.times - timing.times[0]) * float(1000 * timing.unit / tick)) * tick
    try:
        pages = [pyvips.Image.pngload(os.fsencode(frame), access="sequential") for frame in frames]
        strip = pyvips.Image.arrayjoin(pages, across=1).copy()
        strip.set_type(pyvips.GValue.gint_type, "page-height", pages[0].height)
        strip.set_type(pyvips.GValue.gint_type, "loop", plays)
        delays = np.diff(times).clip(_TOO_SHORT + tick).astype(int).tolist()
        strip.set_type(pyvips.GValue.array_int_type, "delay", delays)
        target = pyvips.Target.new_to_file(os.fsencode(path))
        if suffix == ".gif":  # diffused dither would boil from frame to frame
            strip.gifsave_target(target, dither=0, keep_duplicate_frames=True, keep="none")
        else:
            strip.webpsave_target(target, Q=90, smart_subsample=True, keep="none")
    except pyvips.Error as error:
        raise OutputError(reason(error) or "the encoder failed") from error

import io
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import pyvips
from PIL import Image, ImageCms

PICTURES = Path(__file__).parents[1] / "examples" / "pictures"
COMMAND = [sys.executable, "-c", "from likewise.cli import main; main()"]


@cache
def photo(name, reduce=1):
    """An example picture, read-only so that no test or verb can change it."""
    return np.asarray(Image.open(PICTURES / f"{name}.jpg").reduce(reduce))


def noise(*shape, seed=0, dtype=np.uint8):
    values = np.random.default_rng(seed).random(shape)
    return (
        values.astype(dtype)
        if dtype == np.float32
        else (values * np.iinfo(dtype).max).astype(dtype)
    )


def to_bytes(values):
    return np.asarray(values).clip(0, 255).round().astype(np.uint8)


def grey(pixels):
    return to_bytes(pixels @ [0.299, 0.587, 0.114])


def psnr(first, second, border=8):
    gaps = (np.asarray(first, float) - np.asarray(second, float))[border:-border, border:-border]
    return 10 * np.log10(255**2 / max((gaps**2).mean(), 1e-9))


def detail(pixels):
    return np.abs(np.diff(np.asarray(pixels, float), axis=1)).mean()


def as_jpeg(pixels, quality=85):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return Image.open(file)


def write(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def program(name):
    """A program that CI must have, and that others may lack."""
    found = shutil.which(name)
    if not found and not os.environ.get("CI"):
        pytest.skip(f"{name} is not installed")
    assert found
    return found


def python(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    )
    assert done.returncode == 0, done.stderr
    assert not done.stderr
    return done.stdout


def built_in_profile(name, kind="srgb"):
    return (
        pyvips.Image.black(1, 1, bands=3 if kind == "srgb" else 1)
        .copy(interpretation=kind)
        .icc_transform(name)
        .get("icc-profile-data")
    )


P3 = built_in_profile("p3")


def converted(pixels, source, destination):
    profiles = [
        ImageCms.ImageCmsProfile(io.BytesIO(p or built_in_profile("srgb")))
        for p in (source, destination)
    ]
    return np.asarray(
        ImageCms.profileToProfile(Image.fromarray(pixels), *profiles, renderingIntent=1)
    )


def lab(pixels):
    pixels = np.atleast_3d(pixels)
    scaled = pixels.repeat(3 // pixels.shape[2], 2) / np.iinfo(pixels.dtype).max
    return cv2.cvtColor(scaled.astype(np.float32), cv2.COLOR_RGB2Lab)


def unlikeness(first, second):
    """How two pictures differ to the eye, though their patches may lie elsewhere.

    Returns the mean CIELAB distance when blurred, and the worst of four octaves' mean difference
    in the logarithm of local contrast.
    """

    def blurred(pixels, sigma):
        return cv2.GaussianBlur(pixels, (0, 0), sigma)

    first, second, gaps = lab(first), lab(second), []
    for sigma in 0.5, 1, 2, 4:
        bands = (blurred(p[..., 0], sigma) - blurred(p[..., 0], 2 * sigma) for p in (first, second))
        ours, theirs = (np.log(blurred(np.abs(band), 10) + 0.1) for band in bands)
        gaps.append(np.abs(ours - theirs).mean())
    return np.linalg.norm(blurred(first - second, 5), axis=2).mean(), max(gaps)

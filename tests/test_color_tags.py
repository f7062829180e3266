"""Colour tags other than ICC, against conversions by other programs and by the definitions."""

import struct
import subprocess

import numpy as np
import pytest
from helpers import P3, converted, photo, program, psnr, to_bytes, write
from PIL import Image, PngImagePlugin

import likewise

SMALL = photo("coffee", 4)
UNCHANGED = likewise.learn(SMALL, SMALL)
LIGHT = np.where(SMALL > 10, ((SMALL / 255 + 0.055) / 1.055) ** 2.4, SMALL / 255 / 12.92)


def seen(path, tmp_path):
    """What a colour-managed viewer shows of the file once it has been through Likewise."""
    saved = UNCHANGED.apply(path).save(tmp_path / "out.jpg", force=True)
    with Image.open(saved) as image:
        return converted(np.asarray(image), image.info.get("icc_profile"), None)


def tagged_png(path, pixels, **chunks):
    info = PngImagePlugin.PngInfo()
    for kind, body in chunks.items():
        info.add(kind.encode(), body)
    return write(path, pixels, pnginfo=info)


@pytest.mark.parametrize("transfer", ["iec61966-2-1", "smpte2084"])
def test_bt2020_avif(tmp_path, transfer):
    write(tmp_path / "in.png", SMALL)
    scale = f"zscale=tin=iec61966-2-1:pin=709:t={transfer}:p=2020:m=2020_ncl:npl=203:r=full"
    words = f"-v error -i in.png -vf format=gbrp16le,{scale},format=yuv444p10le -color_range pc"
    words += f" -color_primaries bt2020 -color_trc {transfer} -colorspace bt2020nc -crf 0 a.avif"
    subprocess.run([program("ffmpeg"), *words.split()], cwd=tmp_path, check=True)
    assert psnr(seen(tmp_path / "a.avif", tmp_path), SMALL) > 35


def test_cicp_and_gamma_of_a_png(tmp_path):
    wide = converted(SMALL, None, P3)
    primaries = np.array([31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000], ">u4").tobytes()
    for pixels, chunks in (
        (wide, {"cICP": bytes([12, 13, 0, 1])}),
        (to_bytes(wide / 255 * 219 + 16), {"cICP": bytes([12, 13, 0, 0])}),
        (wide, {"cHRM": primaries}),
        (to_bytes(255 * LIGHT ** (1 / 1.8)), {"gAMA": struct.pack(">I", 55_556)}),
        (SMALL, {"gAMA": struct.pack(">I", 45_455)}),
    ):
        assert psnr(seen(tagged_png(tmp_path / "a.png", pixels, **chunks), tmp_path), SMALL) > 37
    with pytest.raises(likewise.InputError, match="colour tags"):
        likewise.read(tagged_png(tmp_path / "a.png", wide, cICP=bytes([10, 9, 0, 1])))


@pytest.mark.parametrize(("transfer", "white"), [(16, 0.58), (18, 0.75)])
def test_hdr_keeps_its_highlights_apart(tmp_path, transfer, white):
    """ITU-R BT.2408 puts diffuse white at 58% and 75%, and mid grey at 38% in both."""
    ramp = np.tile(np.arange(256, dtype=np.uint8)[:200, None], (4, 1, 3))
    picture = likewise.read(tagged_png(tmp_path / "a.png", ramp, cICP=bytes([9, transfer, 0, 1])))
    tones = picture.color[0, :, 0] / 0xFFFF
    assert "tone-mapped" in picture.notices[0]
    assert tones[round(0.38 * 255)] == pytest.approx(0.39, abs=0.015)
    assert 0.88 < tones[round(white * 255)] < tones[197] < tones[199]


def test_a_cameras_adobe_rgb(tmp_path):
    to_adobe = [[0.7152, 0.2848, 0], [0, 1, 0], [0, 0.0412, 0.9588]]
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    pixels = to_bytes(255 * (LIGHT @ np.transpose(to_adobe)) ** (256 / 563))
    path = write(tmp_path / "a.jpg", pixels, exif=exif, quality=100, subsampling=0)
    assert psnr(pixels, SMALL) < 30
    assert psnr(seen(path, tmp_path), SMALL) > 37

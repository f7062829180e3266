import numpy as np
import pytest
from helpers import as_jpeg, detail, grey, noise, photo, psnr, to_bytes
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image, ImageDraw, ImageFont

import likewise
from likewise.fit.enlarge.prior import convolve
from likewise.tasks.upscale.noise import noise_level


def bicubic(pixels, size, kind=Image.BICUBIC):
    return np.asarray(Image.fromarray(np.asarray(pixels)).resize(size, kind))


def lettering(seed=0, side=360):
    """A sharp picture unlike any that the prior was trained on."""
    image, rng = Image.new("L", (side, side), 220), np.random.default_rng(seed)
    for line in range(side // 40):
        text = "".join(rng.choice(list("likewse"), side // 10))
        ImageDraw.Draw(image).text((0, 40 * line), text, 30, ImageFont.load_default(38))
    return np.asarray(image)


@pytest.mark.kernels
@pytest.mark.parametrize(("side", "channels", "outputs", "width"), [(3, 24, 48, 13), (5, 2, 24, 6)])
def test_convolution(side, channels, outputs, width):
    inputs, weights = (
        noise(9, width, channels, dtype=np.float32),
        noise(side, side, channels, outputs, dtype=np.float32),
    )
    expected = np.einsum(
        "yxcij,ijco->yxo", sliding_window_view(inputs, (side, side), (0, 1)), weights
    )
    assert convolve(inputs, weights) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("scale", [2, 3, 4])
def test_it_beats_lanczos(scale):
    truth = lettering()
    small = bicubic(truth, (360 // scale,) * 2)
    assert (
        psnr(likewise.upscale(small, scale=scale), truth)
        > psnr(bicubic(small, (360, 360), Image.LANCZOS), truth) + 1
    )


def test_an_example_of_similar_things_helps():
    truth = lettering()
    small = bicubic(truth, (90, 90))
    assert (
        psnr(likewise.upscale(small, scale=4, example=lettering(1, 600)), truth)
        > psnr(likewise.upscale(small, scale=4), truth) + 0.5
    )


@pytest.mark.parametrize("scale", [1.05, 1.5, 2, 2.7, 5, 8])
def test_reduced_again_it_gives_the_input_back(scale):
    small = photo("cat", 4)
    made = likewise.upscale(small, scale=scale, quality="draft").pixels
    assert made.shape[:2] == (round(75 * scale), round(113 * scale))
    assert psnr(bicubic(made, (113, 75)), small, 1) > 48


def test_noise_and_blocks_are_measured_and_not_sharpened():
    clean = grey(photo("astronaut", 2))
    assert (
        noise_level(clean / np.float32(255))
        == noise_level(photo("gravel", 2)[..., 0] / np.float32(255))
        == 0
    )
    ideal = likewise.upscale(clean, scale=2).pixels
    for spoiled in (
        np.asarray(as_jpeg(clean, 40)),
        to_bytes(clean + np.random.default_rng(0).normal(0, 6, clean.shape)),
    ):
        assert (
            0.6
            < 255 * noise_level(spoiled / np.float32(255)) / (spoiled - clean.astype(float)).std()
            < 1.5
        )
        assert psnr(likewise.upscale(spoiled, scale=2), ideal) > psnr(
            bicubic(spoiled, (512, 512), Image.LANCZOS), ideal
        )


def test_detail_restores_texture_and_leaves_plain_areas_plain():
    truth = grey(photo("gravel"))[:256, :256].copy()
    truth[:, 192:] = 128
    small = bicubic(truth, (64, 64))
    made = likewise.upscale(small, scale=4, example=grey(photo("gravel"))[256:], detail=True).pixels
    assert 0.8 < detail(made[:, :180]) / detail(truth[:, :180]) < 1.2
    assert detail(made[:, 220:]) < 0.5
    assert psnr(bicubic(made, (64, 64)), small) > 45


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(12))
def test_any_size_depth_and_channels(seed):
    rng = np.random.default_rng(seed)
    dtype, shape = (
        [np.uint8, np.uint16, np.float32][seed % 3],
        (*rng.choice([1, 2, 9, 40], 2), 1 + seed % 4),
    )
    flat = np.broadcast_to(noise(shape[2], dtype=dtype), shape)
    made = np.atleast_3d(likewise.upscale(flat, scale=3).pixels)
    assert (made.shape, made.dtype) == ((3 * shape[0], 3 * shape[1], shape[2]), dtype)
    assert np.allclose(made, flat[0, 0], rtol=1e-4)

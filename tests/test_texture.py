from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import detail, noise, photo, write

import likewise

GRAVEL = photo("gravel", 4)


def test_a_tile_has_no_seam_and_the_examples_detail_and_tones():
    made = likewise.texture(GRAVEL, size=(301, 250), tile=True).pixels.astype(float)
    assert made.shape == (250, 301, 3)
    assert np.abs(made[0] - made[-1]).mean() < 1.3 * detail(GRAVEL)
    assert np.abs(made[:, 0] - made[:, -1]).mean() < 1.3 * detail(GRAVEL)
    assert 0.9 < detail(made) / detail(GRAVEL) < 1.1
    assert np.quantile(made, [0.05, 0.5, 0.95]) == pytest.approx(
        np.quantile(GRAVEL, [0.05, 0.5, 0.95]), abs=5
    )


def test_a_tile_on_one_axis():
    made = likewise.texture(GRAVEL, size=(200, 200), tile="x").pixels.astype(float)
    assert (
        np.abs(made[:, 0] - made[:, -1]).mean()
        < 1.3 * detail(GRAVEL)
        < np.abs(made[0] - made[-1]).mean()
    )


@pytest.mark.parametrize("tile", [False, True])
def test_courses_of_brick_stay_straight(tile):
    y, x = np.mgrid[:200, :200]
    wall = np.where((y % 20 < 4) | ((x + y // 20 % 2 * 21) % 42 < 4), 200, 80).astype(np.uint8)
    made = likewise.texture(wall + noise(200, 200) // 16, size=(500, 410), tile=tile).pixels
    mortar = (made > 150).mean(1) > 0.9
    assert np.count_nonzero(mortar & ~np.roll(mortar, 1)) in (20, 21)


@pytest.mark.parametrize("method", ["patches", "classic"])
@pytest.mark.parametrize("by_alpha", [False, True])
def test_what_is_avoided_or_transparent_is_never_used(method, by_alpha):
    example, mask = GRAVEL // 2, np.zeros((128, 128), bool)
    mask[30:70, 10:50], example[30:70, 10:50] = True, 255
    example, avoid = (
        (np.dstack([example, ~mask * np.uint8(255)]), ()) if by_alpha else (example, mask)
    )
    made = likewise.texture(
        example, size=(150, 150), avoid=avoid, rotate=True, method=method
    ).pixels
    assert made[..., :3].max() < 128
    assert not by_alpha or made[..., 3].min() == 255


def test_maps_follow_the_same_field_at_their_own_depth():
    deep, real = GRAVEL * np.uint16(200) + 7, GRAVEL[..., 0] * np.float32(3) - 50
    result = likewise.texture(GRAVEL, size=(160, 140), maps=[deep, real], flip=True, rotate=True)
    assert np.abs((result.maps[0].pixels - 7) / 200 - result.pixels).max() < 0.51
    assert np.abs((result.maps[1].pixels + 50) / 3 - result.pixels[..., 0]).max() < 0.51
    assert len(np.unique(result.maps[0].pixels)) > 5 * len(np.unique(deep))
    where = result.field.coordinates()
    assert np.median(np.abs(GRAVEL[where[..., 1], where[..., 2]] - result.pixels.astype(int))) == 0


@pytest.mark.parametrize("up", [1, -1])
def test_normals_turn_with_the_patches(up):
    def normals_of(height):
        down, right = np.gradient(60 * height)
        vectors = np.dstack([-right, up * down, np.ones_like(down)])
        return vectors / np.linalg.norm(vectors, axis=2, keepdims=True)

    height = cv2.GaussianBlur(noise(128, 128, dtype=np.float32), (0, 0), 3)
    stored = np.rint((normals_of(height) + 1) / 2 * 65535).astype(np.uint16)
    result = likewise.texture(height, size=(256, 256), normal_maps=[stored], flip=True, rotate=True)
    vectors = result.maps[0].pixels / 65535 * 2 - 1
    assert np.abs(np.linalg.norm(vectors, axis=2) - 1).max() < 1e-4
    assert np.quantile(np.abs(vectors - normals_of(result.pixels)), 0.7) < 0.03


def test_the_command_writes_maps_and_a_field_that_replays(cli):
    for name, pixels in (
        ("a.png", GRAVEL),
        ("b.png", GRAVEL[:90, ::-1]),
        ("a-r.tif", 255 - GRAVEL),
        ("b-r.tif", 255 - GRAVEL[:90, ::-1]),
    ):
        write(Path(name), pixels)
    words = "texture a.png b.png --size 150x120 --tile --flip --save-field f -o t.png"
    words += " --map a-r.tif --map b-r.tif"
    assert cli(*words.split()).written == ["t.png", "t-a-r.tif", "f"]
    assert cli("remap", "f", "a-r.tif", "b-r.tif", "-o", "again.tif").status == 0
    made, carried, again = (
        likewise.read(name).color.astype(int) for name in ("t.png", "t-a-r.tif", "again.tif")
    )
    assert np.array_equal(carried, again)
    assert np.abs(255 - made - carried).max() <= 1
    assert "one map for each" in cli("remap", "f", "a-r.tif").said[0]


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(24))
def test_any_sizes(seed):
    rng = np.random.default_rng(seed)
    dtype, size = (
        [np.uint8, np.uint16, np.float32][seed % 3],
        tuple(rng.integers(5, 200, 2).tolist()),
    )
    examples = [
        noise(*rng.integers(5, 130, 2), rng.choice([1, 3]), dtype=dtype) * (seed > 0)
        for _ in range(1 + seed % 2)
    ]
    tile = [False, True, "x", "y"][seed % 4]
    made = likewise.texture(examples, size=size, tile=tile, rotate=seed % 5 == 0, seed=seed).pixels
    assert (made.shape[1::-1], made.dtype) == (size, dtype)
    assert made.max() <= max(example.max() for example in examples) + 1e-6


@pytest.mark.parametrize("seed", range(3))
def test_every_example_gets_its_share(seed):
    made = likewise.texture([photo("brick", 4), GRAVEL], size=(256, 256), seed=seed)
    assert 0.2 < made.field.coordinates()[..., 0].mean() < 0.8

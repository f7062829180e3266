"""Textures from photos: uneven light, perspective, and things near the border."""

import cv2
import numpy as np
import pytest
from helpers import PICTURES, grey, photo, to_bytes

import likewise

CORNERS = [(50, 12), (255, 20), (290, 280), (8, 270)]


def tiles_in_perspective():
    y, x = np.indices((720, 720))
    flat = np.where((y % 30 < 4) | (x % 40 < 4), 230, 90).astype(np.uint8)
    square = np.float32([(240, 240), (480, 240), (480, 480), (240, 480)])
    return cv2.warpPerspective(
        flat, cv2.getPerspectiveTransform(square, np.float32(CORNERS)), (300, 300)
    )


def straightness(pixels):
    """The share of its variance that whole rows and columns explain."""
    return (pixels.mean(0).var() + pixels.mean(1).var()) / pixels.var()


def test_light_is_evened_unless_kept():
    lit = to_bytes(photo("gravel", 2) * np.linspace(0.5, 1.1, 256)[:, None])
    even, kept = (
        cv2.blur(
            grey(likewise.texture(lit, size=(500, 500), keep_light=keep).pixels), (61, 61)
        ).std()
        for keep in (False, True)
    )
    assert even < 0.5 * kept


def test_a_flat_scan_is_left_alone():
    assert not likewise.texture(photo("gravel"), size=(64, 64)).notices


@pytest.mark.parametrize("options", [{}, {"corners": CORNERS}])
def test_courses_come_out_straight_and_maps_follow(tmp_path, options):
    example = tiles_in_perspective()
    result = likewise.texture(example, size=(320, 320), tile=True, maps=255 - example, **options)
    left = likewise.texture(example, size=(320, 320), tile=True, keep_perspective=True)
    assert straightness(result.pixels) > max(0.6, 1.5 * straightness(left.pixels))
    assert np.abs(255 - result.maps[0].pixels.astype(int) - result.pixels).mean() < 1.5
    replayed = likewise.remap(result.save_field(tmp_path / "a.field"), 255 - example)
    assert np.array_equal(replayed.pixels, result.maps[0].pixels)
    _, y, x = np.moveaxis(result.field.coordinates(), 2, 0)
    assert np.corrcoef(example[y, x].ravel(), result.pixels.ravel())[0, 1] > 0.85


def test_normals_turn_with_the_corners():
    rightward = np.broadcast_to(np.uint8([255, 128, 128]), (128, 128, 3))
    quarter = [(127, 0), (127, 127), (0, 127), (0, 0)]  # the right side becomes the top
    result = likewise.texture(
        photo("gravel", 4), size=(40, 40), corners=quarter, normal_maps=rightward, green="up"
    )
    assert np.abs(result.maps[0].pixels - np.array([128, 255, 128])).max() <= 2


@pytest.mark.parametrize(
    ("corners", "said"),
    [
        ("0,0 0,99 99,99 99,0", "clockwise"),
        ("0,0 999,0 99,99 0,99", "outside"),
        ("1 2 3 4", "four points"),
    ],
)
def test_bad_corners(cli, corners, said):
    ran = cli(
        "texture",
        PICTURES / "brick.jpg",
        "--size",
        64,
        "-o",
        "a.png",
        "--corners",
        *corners.split(),
    )
    assert ran.status == 2
    assert said in ran.said[0]


def test_things_at_the_border_get_their_share():
    example = to_bytes(np.random.default_rng(0).normal(90, 3, (160, 160, 3)))
    spots = {(12, 12): (255, 0, 0), (147, 80): (255, 255, 255), (80, 80): (255, 255, 0)}
    for centre, color in spots.items():
        cv2.circle(example, centre, 7, color, -1)
    made = likewise.texture(example, size=(640, 640)).pixels
    for color in spots.values():
        ours, theirs = ((np.abs(p - np.array(color)).max(2) < 30).mean() for p in (made, example))
        assert ours > 0.5 * theirs

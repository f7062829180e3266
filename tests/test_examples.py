"""The gallery's scripts run, and each makes the picture that the docs show."""

import runpy

import numpy as np
import pytest
from helpers import PICTURES, unlikeness
from PIL import Image, ImageSequence

SCRIPTS = sorted((PICTURES.parent / "gallery").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_gallery(script, tmp_path, monkeypatch, weights):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script))
    (path,) = tmp_path.glob(f"{script.stem}.*")
    made, shown = (
        np.asarray(ImageSequence.all_frames(Image.open(folder / path.name))[-1].convert("RGB"))
        for folder in (tmp_path, PICTURES.parents[1] / "docs" / "pictures")
    )
    color, texture = unlikeness(made, shown)
    assert color < 2
    assert texture < 0.12

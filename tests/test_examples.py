"""The gallery's scripts run, and each makes its picture."""

import runpy

import pytest
from helpers import PICTURES
from PIL import Image

SCRIPTS = sorted((PICTURES.parent / "gallery").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_gallery(script, tmp_path, monkeypatch, request):
    if "color" in script.stem or "palette" in script.stem:
        request.getfixturevalue("weights")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(script))
    assert Image.open(f"{script.stem}.jpg").width > 600

"""The library's messages in the studio's terms: its controls, and the user's names for files."""

import re
from collections.abc import Mapping
from pathlib import Path

_CONTROLS = {
    "name a copy with --model, or use --method local, which needs no download": (
        "check the connection, or set Method to Local, which needs no download"
    ),
    "use --method local": "set Method to Local",
    "use grade --like for its colours or stylize for its marks, or name a --method": (
        "use Grade for its colours or Stylize for its marks, or choose a Method"
    ),
    "facebook/dinov2-small cannot be downloaded": "the model cannot be downloaded",
    "use grade or stylize": "use Grade or Stylize",
    "give an --example": "add an example",
    "or an --example": "or add an example",
    "--keep-perspective": "“Keep perspective”",
    "--keep-light": "“Keep light”",
    "--restore-levels": "“Restore levels”",
    "--no-restore": "switching off “Restore”",
    "--no-pixel-art": "setting “Pixel art” to No",
    "--detail": "“Invent detail”",
}


def reworded(message: str, names: Mapping[Path, str]) -> str:
    """Advice to use an option that has no control here is left out."""
    for option, control in _CONTROLS.items():
        message = message.replace(option, control)
    first, *advice = message.split("; ")
    message = "; ".join([first, *(part for part in advice if not re.search(r"(^| )--[a-z]", part))])
    for path, name in names.items():
        message = message.replace(str(path), name)
    return message

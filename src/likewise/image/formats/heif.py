"""HEIC and AVIF through libheif, which reads the header of both, and decodes HEIC."""

from pathlib import Path
from threading import Lock
from typing import Any

_limits = Lock()


def open_heif(path: Path) -> Any:
    """Without libheif's own limits, which a phone's 200 MP photo is past. Ours come first."""
    import pi_heif

    with _limits:  # the setting belongs to the whole process, so it is put back
        before, pi_heif.options.DISABLE_SECURITY_LIMITS = (
            pi_heif.options.DISABLE_SECURITY_LIMITS,
            True,
        )
        try:
            return pi_heif.open_heif(path, convert_hdr_to_8bit=False)
        finally:
            pi_heif.options.DISABLE_SECURITY_LIMITS = before


def cicp_of(heif: Any) -> tuple[int, int] | None:
    nclx = heif.info.get("nclx_profile")
    return (nclx["color_primaries"], nclx["transfer_characteristics"]) if nclx else None

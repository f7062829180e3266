"""Getting the DINOv2 weights: from a folder, from the cache, or once from the hub."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from likewise.arrays import Floats
from likewise.errors import InputError
from likewise.runtime.job import Job
from likewise.runtime.memory import check_memory

REPOSITORY, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
_FILE = "model.safetensors"
_ADVICE = "use --method local, which needs no download"


def load_weights(folder: str | os.PathLike[str] | None, job: Job) -> dict[str, Floats]:
    return _read(Path(folder, _FILE) if folder is not None else _cached() or _download(job))


def _cached() -> Path | None:
    """By the layout that the hub documents, since its client is slow to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    name = "models--" + REPOSITORY.replace("/", "--")
    path = Path(HF_HUB_CACHE, name, "snapshots", REVISION, _FILE)
    return path if os.path.isfile(path) else None


def _download(job: Job) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import tqdm

    class Silent(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options["disable"] = True  # the library never prints
            super().__init__(*arguments, **options)  # type: ignore[no-untyped-call]

    job.report("downloading", 0)
    try:
        return Path(hf_hub_download(REPOSITORY, _FILE, revision=REVISION, tqdm_class=Silent))
    except Exception as error:  # the hub passes on those of whichever HTTP library it uses
        raise InputError(
            f"{REPOSITORY} cannot be downloaded ({type(error).__name__});"
            f" name a copy with --model, or {_ADVICE}"
        ) from error


@lru_cache(maxsize=1)
def _read(path: Path) -> dict[str, Floats]:
    try:
        weights = load_file(path)
    except (OSError, SafetensorError, TypeError) as error:
        check_memory(error)
        raise InputError(
            f"{path} is missing or damaged; get it again from {REPOSITORY}, or {_ADVICE}"
        ) from error
    positions = weights.get("embeddings.position_embeddings")
    if (
        positions is None
        or positions.shape != (1, 1370, 384)
        or "encoder.layer.11.layer_scale2.lambda1" not in weights
    ):
        raise InputError(f"{path} is not {REPOSITORY}; name a copy of that, or {_ADVICE}")
    return {name: array.astype(np.float32, copy=False) for name, array in weights.items()}

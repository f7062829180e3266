"""Commands on clips: naming the output, and saving it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import likewise
from likewise.cli import console
from likewise.cli.cluster import cluster

_WRITTEN = ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".gif", ".webp"


@dataclass(frozen=True)
class ClipRun:
    """The options that concern clips' files."""

    label: str
    output: str | None
    several: bool
    """Whether there are other inputs, so that the output is a folder for all."""
    rate: float
    workers: int | None
    scheduler: str | None
    saving: dict[str, Any]
    reporter: console.Reporter

    def output_for(self, clip: Path) -> str:
        if self.output and not self.several:
            return self.output
        clip = clip if clip.name not in ("", "..") else clip.resolve()
        if clip.is_dir() or self.saving["format"]:
            stem, suffix = clip.name if clip.is_dir() else clip.stem, "/"
        else:
            stem, suffix = clip.stem, clip.suffix if clip.suffix.lower() in _WRITTEN else ".mp4"
        place = Path(self.output, stem) if self.output else clip.with_name(f"{stem}-{self.label}")
        return f"{place}{suffix}"

    def do(
        self, path: Path, verb: Callable[[likewise.Clip], likewise.ClipResult]
    ) -> list[int] | None:
        """Write the result, and return the frames most in need of a key, if it was made now."""
        reporter = self.reporter
        reporter.start()
        result = verb(likewise.Clip(path, rate=self.rate, workers=self.workers, progress=reporter))
        reporter.tell(*result.notices)
        with cluster(self.scheduler) if self.scheduler else nullcontext() as client:
            reporter.start()
            executor = client and client.get_executor(pure=False)
            output = self.output_for(path)
            written = result.save(output, **self.saving, executor=executor, progress=reporter)
        reporter.tell(*result.notices)
        console.answer(written)
        return result.neediest

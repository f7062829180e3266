"""A grey before-image and a colour after-image: colourisation from the after-image."""

from dataclasses import dataclass, field

import numpy as np

from likewise.arrays import Pixels, to_depth
from likewise.image.picture import Picture
from likewise.image.read import LARGEST
from likewise.looks.look import ExampleLook, Options
from likewise.runtime.job import Job, share_of
from likewise.tasks.colorize.colorizer import Colorizer


@dataclass(frozen=True, eq=False, kw_only=True)
class Colorized(ExampleLook):
    KIND = "colors"
    LARGEST = LARGEST

    _prepared: list[Colorizer] = field(default_factory=list, init=False, repr=False)

    def _filter(self, color: Pixels, options: Options, job: Job) -> tuple[Pixels, None]:
        if not self._prepared:
            references = [
                Picture(
                    p.after,
                    None
                    if p.valid is None
                    else to_depth(p.valid[..., None] * np.uint8(255), p.after.dtype),
                    self.profile,
                    name="the after-image",
                )
                for p in self.examples
            ]
            self._prepared.append(
                Colorizer(references, workers=job.workers, progress=share_of(job.forward, 0, 0))
            )
        picture = Picture(color, profile=self.profile)
        return self._prepared[0].apply(
            picture, workers=job.workers, progress=job.forward
        ).picture.color, None

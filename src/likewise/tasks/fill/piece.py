"""Filling one window of a hole: several attempts, of which the most fitting is kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from likewise.arrays import Floats, Mask, Pixels, shape_of, to_depth
from likewise.defaults import Quality
from likewise.engine.problem import Settings, Source, Target
from likewise.engine.pyramid import depth_for, whole_patches
from likewise.engine.synthesizer import Synthesizer
from likewise.errors import InputError
from likewise.image.color import luminance
from likewise.image.resample import block_means, blur, fill_smoothly
from likewise.runtime.job import Job
from likewise.tasks.fill.peel import peel
from likewise.tasks.fill.windows import THIN, Window, around, bounds, moved

_ROUGHNESS_WEIGHT = 4
_COHERENCE = 3  # a hole has no guide to follow, and blended patches would blur it
_CONTEXT = 3.5  # how far patches may come from, in depths of the hole
_DRIFT_REMOVED = 0.35  # of broad changes of colour that nothing at the rim calls for
_DRIFT_REMOVED_AT_BORDER = 0.9
# Each attempt: about how deep the hole is at the coarsest level, and the first patches' radius.
_ATTEMPTS = (6, 6), (12, 7), (3, 4), (12, 11), (6, 4), (6, 9), (12, 5), (24, 12)
_HOW_MANY: dict[Quality, int] = {"draft": 1, "normal": 4, "best": 8}


def _roughness(colors: Floats) -> Floats:
    return np.concatenate(
        [np.abs(slope) for slope in np.gradient(luminance(colors), axis=(0, 1))], 2
    )


def described(color: Pixels, known: Mask) -> Floats:
    """Colour, and how rough it is each way, both spread into what is not known.

    Roughness keeps coarse levels from mistaking rough for smooth (Newson et al. 2017).
    """
    colors = fill_smoothly(color, known)
    measured = cv2.erode(known.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    roughness = blur(fill_smoothly(_roughness(colors), measured), 2)
    return np.concatenate([colors, _ROUGHNESS_WEIGHT * roughness], 2)


@dataclass(frozen=True)
class Filler:
    color: Pixels
    unknown: Mask
    """The hole as far as it is still empty, and any transparent pixels."""
    hole: Mask
    examples: Sequence[Source]
    settings: Settings
    job: Job
    name: str

    def fill(self, window: Window, depth: float) -> None:
        """Fill what is empty of the hole in `window`, `depth` pixels from the rim at most."""
        if not (wanted := self.hole[window] & self.unknown[window]).any():
            return
        window = moved(bounds(wanted), window, 1)
        attempts = _ATTEMPTS[: _HOW_MANY[self.settings.quality] if depth > THIN else 1]
        levels = [max(0, round(np.log2(depth / coarsest))) + 1 for coarsest, _ in attempts]
        margin = (self.settings.patch_size + 1) * 2 ** (max(levels) - 1)
        context, size = self._context(window, max(_CONTEXT * depth, 48, 1.5 * margin))
        near, known = around(window, margin, shape_of(self.color)), ~self.unknown[context]
        surroundings, inner = described(self.color[context], known), moved(near, context, -1)
        sources = tuple(self.examples) or (Source(surroundings, mask=known),)
        target = Target(
            shape_of(surroundings[inner]), style=surroundings[inner], mask=self.unknown[near]
        )
        home = None if self.examples else (inner[0].start, inner[1].start)
        synthesizer, fillings = Synthesizer(sources, (), self.job, [surroundings[inner]]), []
        for number, (count, (_, radius)) in enumerate(zip(levels, attempts, strict=True)):
            with self.job.part(number / len(attempts), (number + 1) / len(attempts)):
                fillings.append(self._attempt(synthesizer, target, count, radius, home, size))
        made = _best_blended(fillings, surroundings[inner], self.unknown[near], depth)

        wanted, seen = self.hole[window] & self.unknown[window], surroundings[..., : made.shape[2]]
        filling = made[moved(window, near, -1)][wanted].clip(min(0, seen.min()), max(1, seen.max()))
        self.color[window][wanted] = to_depth(filling, self.color.dtype)
        self.unknown[window][wanted] = False

    def _context(self, window: Window, margin: float) -> tuple[Window, int]:
        """Far enough around the window to find whole patches, and their size: less amid dust."""
        shape, sizes = shape_of(self.color), range(self.settings.patch_size, 1, -2)
        while True:
            context = around(window, margin, shape)
            known = ~self.unknown[context]
            if self.examples and known.any():
                return context, sizes[0]
            for least in (0.2, 0) if known.shape == shape else (0.2,):
                for size in sizes:
                    if (
                        whole_patches(known, size).sum() > least * known.sum()
                        and known.mean() > least / 2
                    ):
                        return context, size
            if known.shape == shape:
                raise InputError(
                    f"{self.name} has no 3x3 pixels left whole to fill from;"
                    " use a smaller mask, or an --example"
                )
            margin *= 2

    def _attempt(
        self,
        synthesizer: Synthesizer,
        target: Target,
        levels: int,
        radius: int,
        home: tuple[int, int] | None,
        size: int,
    ) -> Floats:
        sources = synthesizer.sources
        assert target.style is not None
        assert target.mask is not None
        settings = replace(
            self.settings,
            patch_size=size,
            levels=min(levels, depth_for(sources, target, self.settings)),
            coherence=_COHERENCE * self.settings.coherence,
        )
        if level := depth_for(sources, target, settings) - 1:
            small, settled = block_means(target.style, ~target.mask, level)
            candidates = [block_means(source.style, source.mask, level) for source in sources]
            layout = peel(
                candidates, small, ~settled, radius, home and (home[0] >> level, home[1] >> level)
            )
            target = replace(target, layout=layout)
        field = synthesizer.solve(target, settings, self.job, lambda _: self.color)
        return field.gather(
            [source.style[..., : self.color.shape[2]] for source in sources], self.job
        )


def _best_blended(fillings: Sequence[Floats], guess: Floats, missing: Mask, depth: float) -> Floats:
    """The filling that meets the rim best, is as rough as it, and is least unlike the others."""
    channels = fillings[0].shape[2]
    colors, roughness = (
        guess[..., :channels],
        guess[..., channels:][missing].mean() / _ROUGHNESS_WEIGHT,
    )
    rim = (cv2.dilate(missing.view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & ~missing
    made = fillings[0]
    if len(fillings) > 1 and rim.any():
        shapes = [blur(filling, depth / 10) for filling in fillings]
        usual = np.mean([*shapes, colors], 0)
        faults = [
            np.abs(filling - colors)[rim].mean()
            + 1.5 * np.abs(shape - usual)[missing].mean()
            + 3 * abs(_roughness(filling)[missing].mean() - roughness)
            for filling, shape in zip(fillings, shapes, strict=True)
        ]
        made = fillings[int(np.argmin(faults))]
    # The patches overhang the rim. What they get wrong there is spread inward, much as by
    # Poisson blending, so that light and gradients carry through.
    made, removed = made + fill_smoothly(colors - made, rim), _DRIFT_REMOVED
    if any(edge.any() for edge in (missing[0], missing[-1], missing[:, 0], missing[:, -1])):
        # At the picture's border no far rim holds the light in place.
        colors, removed = _sloping_on(colors, missing), _DRIFT_REMOVED_AT_BORDER
    inward = (
        cv2.distanceTransform(missing.astype(np.uint8), cv2.DIST_L2, 3)[..., None].clip(0, depth)
        / depth
    )
    drift = blur((colors - made) * missing[..., None], depth / 3)
    drift /= np.maximum(blur(missing[..., None].astype(np.float32), depth / 3), 0.5)
    return np.asarray(made + removed * np.minimum(3 * inward, 1) * drift)


def _sloping_on(colors: Floats, missing: Mask) -> Floats:
    """The smooth guess, carrying on the surroundings' slope if they are little but a slope."""
    places = np.stack([*np.indices(missing.shape), np.ones(missing.shape)], 2)
    if (known := ~missing).sum() < 3:
        return colors
    plane = places @ np.linalg.lstsq(places[known][::5], colors[known][::5])[0]
    if (colors - plane)[known].var(0).sum() >= 0.25 * colors[known].var(0).sum():
        return colors
    return np.array(plane + fill_smoothly((colors - plane).astype(np.float32), known), np.float32)

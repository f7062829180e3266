"""The photo's colours as the references suggest them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from likewise.arrays import Floats
from likewise.image.resample import blur, resize
from likewise.looks.color.features import ALONE, BESIDE_MEANING, appearance, meanings
from likewise.looks.color.overlay import overlay
from likewise.looks.color.view import View
from likewise.runtime.job import Job
from likewise.vision.edge_aware import Links, smooth, steps
from likewise.vision.features import flat
from likewise.vision.nearest import nearest_cells

_NEIGHBOURS, _SIMILAR_CELLS = 28, 30
_EXPOSURE_SHARE = 0.65  # the rest of a difference in tone is taken to be the subjects' own
_AGREEMENT = 20.0  # candidates whose chroma varies less than this (squared) are of one mind
_ALIGNED_CONFIDENCE = 6.0


@dataclass(frozen=True)
class _Tuning:
    weights: tuple[float, ...]
    softness: float
    """How much further than the nearest a candidate may be and still count."""
    reach: float
    """Pixels over which colour is evened out within a surface."""


_SEMANTIC, _LOCAL = _Tuning(BESIDE_MEANING, 0.2, 35), _Tuning(ALONE, 0.1, 45)


@dataclass(frozen=True, eq=False)
class Estimate:
    chroma: Floats
    """a* and b* at the view's size."""
    features: Floats | None = None
    """The photo's cells as they were compared."""


def affinities_of(photo: View) -> Links:
    down, across = (np.exp(step / -0.6) for step in steps(blur(photo.lightness, 0.7)))
    return down, across


def estimate(photo: View, references: Sequence[View], job: Job) -> Estimate:
    tuning = _LOCAL if photo.meaning is None else _SEMANTIC
    views = [photo, *references]
    meant = (
        meanings(views)
        if photo.meaning is not None
        else [np.empty((*v.cells, 0), np.float32) for v in views]
    )
    tones = [photo.lightness] + [
        _exposed_like(photo, *pair, meant[0], job)
        for pair in zip(references, meant[1:], strict=True)
    ]
    ours, *theirs = job.map(
        lambda n: np.concatenate(
            [appearance(tones[n], views[n].cells, tuning.weights), meant[n]], 2
        ),
        range(len(views)),
    )
    job.report("matching", 0.3)
    chroma, confidence = _vote(photo, references, flat(ours), theirs, tuning, job)

    overlays = [found for reference in references if (found := overlay(photo, reference, job))]
    for laid, trust in overlays:
        weight = flat(resize(trust, photo.cells)) * _ALIGNED_CONFIDENCE
        chroma = (
            chroma * confidence + flat(resize(laid * trust, photo.cells)) * _ALIGNED_CONFIDENCE
        ) / (confidence + weight)
        confidence = confidence + weight
    job.report("matching", 0.7)
    chroma = _agree_with_similar(flat(ours), chroma, confidence, tuning, job)

    affinities = affinities_of(photo)
    chroma, confidence = (
        resize(part.reshape(*photo.cells, -1), photo.shape) for part in (chroma, confidence)
    )
    # A small thing keeps its own colour, if it is sure of it and the photo shows something there.
    broad, narrow = (smooth(chroma, confidence, affinities, reach) for reach in (tuning.reach, 4))
    distinct = ((np.linalg.norm(narrow - broad, axis=2, keepdims=True) - 3) / 5).clip(0, 1)
    outlined = (
        blur(np.abs(blur(photo.lightness, 1.5) - blur(photo.lightness, 5)), 4) / 2.5 - 0.4
    ).clip(0, 1)
    chroma = broad + (narrow - broad) * distinct * outlined * (2 * confidence).clip(0, 1)
    for laid, trust in overlays:
        share = (6 * smooth(trust, np.ones_like(trust), affinities, 4)).clip(0, 1)
        chroma += share * (smooth(laid, trust**2 + 1e-6, affinities, 1.2) - chroma)
    return Estimate(chroma, ours)


def _exposed_like(photo: View, reference: View, theirs: Floats, ours: Floats, job: Job) -> Floats:
    """The reference's lightness, moved toward that of the like things in the photo."""
    wanted, tones = (resize(view.lightness, view.cells).ravel() for view in (photo, reference))
    if ours.size:
        found, distances = nearest_cells(flat(ours)[::3], flat(theirs), 1, job)
        close = distances[:, 0] <= np.median(distances)
        wanted, tones = wanted[::3][close], tones[found[close, 0]]
    old, new = (np.quantile(values, np.linspace(0.03, 0.97, 7)) for values in (tones, wanted))
    shift = np.interp(reference.lightness, old, new - old).astype(np.float32)
    return np.asarray(reference.lightness + _EXPOSURE_SHARE * shift)


def _vote(
    photo: View,
    references: Sequence[View],
    ours: Floats,
    theirs: Sequence[Floats],
    tuning: _Tuning,
    job: Job,
) -> tuple[Floats, Floats]:
    """Each cell's chroma from its nearest reference cells, and how far those agree."""
    labs = np.concatenate(
        [
            flat(resize(np.concatenate([v.lightness, v.chroma, v.opacity], 2), v.cells))
            for v in references
        ]
    )
    usable = labs[:, 3] >= labs[:, 3].max() / 2
    labs, points = labs[usable], np.concatenate([flat(cells) for cells in theirs])[usable]
    found, distances = nearest_cells(ours, points, min(_NEIGHBOURS, len(points)), job)
    # One surface in more light has more chroma, in step with L* + 16.
    tones = flat(resize(photo.lightness, photo.cells))
    gains = ((tones + 16) / (labs[found, 0] + 16)).clip(0.4, 1.8)
    # Near white it fades again, as any film or sensor runs out.
    gains *= ((108 - tones) / (108 - labs[found, 0])).clip(0, 1) ** 0.25
    candidates = labs[found, 1:3] * gains[..., None]
    # A very close match, as a small distinct thing may have, is not outvoted by poorer ones.
    softness = (0.25 * distances[:, :1]).clip(0.02, tuning.softness)
    weights = np.exp((distances[:, :1] - distances) / softness)
    weights /= weights.sum(1, keepdims=True)
    # Candidates that disagree average to a muted colour, which is the right one when unsure.
    chroma = np.einsum("nk,nkc->nc", weights, candidates)
    spread = (weights * ((candidates - chroma[:, None]) ** 2).sum(2)).sum(1, keepdims=True)
    confidence = (spread + _AGREEMENT) ** -0.6
    return chroma, confidence / confidence.mean()


def _agree_with_similar(
    cells: Floats, chroma: Floats, confidence: Floats, tuning: _Tuning, job: Job
) -> Floats:
    """Parts of the photo that are alike get alike colours, the surer ones leading."""
    found, distances = nearest_cells(cells, cells[::7], _SIMILAR_CELLS, job)
    weights = 0.18 * np.exp(distances / (-1.5 * tuning.softness)) * confidence[::7, 0][found]
    total = chroma * confidence + np.einsum("nk,nkc->nc", weights, chroma[::7][found])
    agreed: Floats = total / (confidence + weights.sum(1, keepdims=True))
    return agreed

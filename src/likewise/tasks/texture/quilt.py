"""A texture's large structure, laid out in blocks (Efros and Freeman 2001).

Small patches cannot keep a course of bricks straight across a whole tile. Large blocks, each
placed to agree with those before it, can. The engine then mends the seams between them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from likewise.arrays import Array, Floats, Ints, Mask, Shape, shape_of
from likewise.engine.pyramid import whole_patches
from likewise.image.resample import blur
from likewise.runtime.jit import kernel
from likewise.runtime.job import Job

_OVERLAP_SHARE = 0.35
_SMALLEST_BLOCK = 8
# A block's share of the example's side, and the price of use. A regular pattern needs large
# blocks that fit; any other looks less repetitive in small ones, evenly used.
_REGULAR, _IRREGULAR = (0.36, 0.08), (0.24, 0.25)
_CHANCE = 0.03  # like that price, in units of the example's variance
_SOURCES_TRIED = 2


@dataclass(eq=False)
class _Stock:
    """A source, ready to be compared with any partly filled block at every place at once."""

    pixels: Floats
    places: Mask
    spectra: list[Array]
    """Of each channel, then of the sum of their squares."""
    use: Floats

    def errors(self, known: list[Array], weight: float) -> Floats:
        products = (
            cv2.mulSpectrums(ours, theirs, 0, conjB=True)
            for ours, theirs in zip(self.spectra, known, strict=True)
        )
        errors = cv2.idft(np.sum(list(products), 0), flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)
        return np.asarray(errors[: len(self.places), : self.places.shape[1]] / weight)


def quilt(
    sources: Sequence[tuple[Floats, Mask]],
    examples: Sequence[int],
    shape: Shape,
    wrap: tuple[bool, bool],
    rng: np.random.Generator,
    job: Job,
) -> Ints | None:
    """(rows, columns, 3) of source, y and x; or None if the sources hold no block.

    `examples` says which example each source is a pose of.
    """
    share, evenness = _REGULAR if _is_regular(sources[0][0]) else _IRREGULAR
    side = int(share * max(min(np.sqrt(mask.sum()), 1.5 * min(mask.shape)) for _, mask in sources))
    side = min(
        side,
        *(
            length * 2 // 3 if wraps else 4 * length
            for length, wraps in zip(shape, wrap, strict=True)
        ),
    )
    while side >= _SMALLEST_BLOCK:
        if sum(whole_patches(mask, side).sum() for _, mask in sources) >= 0.15 * sum(
            mask.sum() for _, mask in sources
        ):
            return _Quilter(sources, side, evenness, rng, job).lay(shape, wrap, examples)
        side = side * 3 // 4
    return None


def _is_regular(pixels: Floats) -> bool:
    """Whether its detail resembles itself again some way off."""
    detail = (pixels - blur(pixels, min(shape_of(pixels)) / 24))[..., -1]
    echoes = np.fft.irfft2(np.abs(np.fft.rfft2(detail)) ** 2, detail.shape)
    down, across = (np.abs(np.fft.fftfreq(length)) > 0.05 for length in detail.shape)
    return bool(echoes[down[:, None] | across].max(initial=0) > 0.15 * echoes[0, 0])


class _Quilter:
    def __init__(
        self,
        sources: Sequence[tuple[Floats, Mask]],
        side: int,
        evenness: float,
        rng: np.random.Generator,
        job: Job,
    ) -> None:
        self.side, self.evenness, self.rng, self.job = side, evenness, rng, job
        self.pitch = side - round(side * _OVERLAP_SHARE)
        self.size = [
            cv2.getOptimalDFTSize(max(mask.shape[axis] for _, mask in sources)) for axis in (0, 1)
        ]
        self.stocks: dict[int, _Stock] = {}
        for number, (pixels, mask) in enumerate(sources):
            places = whole_patches(mask, side)[
                : max(len(mask) - side + 1, 0), : max(mask.shape[1] - side + 1, 0)
            ]
            if places.any():
                planes = [*np.moveaxis(pixels, 2, 0), (pixels**2).sum(2)]
                self.stocks[number] = _Stock(
                    pixels,
                    places,
                    list(map(self._spectrum, planes)),
                    np.zeros(mask.shape, np.float32),
                )
        self.channels = sources[0][0].shape[2]
        self.area = sum(int(mask.sum()) for _, mask in sources)
        self.laid = 0

    def _spectrum(self, plane: Floats) -> Array:
        padded = np.zeros(self.size, np.float32)
        padded[: len(plane), : plane.shape[1]] = plane
        return cv2.dft(padded)

    def lay(self, shape: Shape, wrap: tuple[bool, bool], examples: Sequence[int]) -> Ints:
        """Quilt an open canvas, see where its pattern meets itself, and bend that to the tile."""
        rows, columns = (self._corners(*side) for side in zip(shape, wrap, strict=True))
        canvas = np.zeros(
            (shape[0] + 2 * self.side, shape[1] + 2 * self.side, self.channels + 1), np.float32
        )
        kin = {
            n: [other for other in self.stocks if examples[other] == examples[n]]
            for n in self.stocks
        }
        regions = self._regions(
            len(rows), len(columns), sorted({numbers[0] for numbers in kin.values()})
        )
        laid: dict[Shape, Array] = {}
        for y, sources in zip(rows, regions, strict=True):
            for x, source in zip(columns, sources, strict=True):
                window = canvas[y : y + self.side, x : x + self.side]
                # The first row and column are freest, and would get all that nothing else wants.
                laid[y, x] = self._choose(window, kin[source], evenly=y > 0 and x > 0)
                window[...] = self._block(laid[y, x])
            self.job.report("laying out", y / len(canvas))
        # Each block slips by its share of what the pattern misses by, and the cuts take that up.
        misses = np.zeros((2, 2))
        if wrap[0]:
            misses[0] = self._miss(canvas.swapaxes(0, 1), shape[::-1], wrap[1])[::-1]
        if wrap[1]:
            misses[1] = self._miss(canvas, shape, wrap[0])
        blocks = {}
        for corner, block in laid.items():
            y, x = np.rint(corner - np.divide(corner, shape) @ misses).astype(int).tolist()
            if any(
                wraps and at == length
                for at, length, wraps in zip(corner, shape, wrap, strict=True)
            ):
                self._count(block, -1)
            else:
                blocks[y, x] = block
        torus = shape[0] if wrap[0] else len(canvas), shape[1] if wrap[1] else canvas.shape[1]
        self._rechoose(blocks, torus, kin)
        return self._sew(blocks, torus)[: shape[0], : shape[1]]

    def _regions(self, rows: int, columns: int, sources: list[int]) -> Array:
        """A source for each block, in patches of a few blocks. Unbidden, one would take all."""
        if len(sources) == 1:
            return np.full((rows, columns), sources[0])
        side = int(np.clip((rows * columns / (3 * len(sources))) ** 0.5, 1, 4))
        cells = -(-rows // side) + 1, -(-columns // side) + 1
        choices = self.rng.permutation(np.resize(sources, cells[0] * cells[1])).reshape(cells)
        y, x = (
            np.indices((rows, columns)) + self.rng.integers(0, max(side - 1, 1), (2, rows, columns))
        ) // side
        return np.asarray(choices[y, x])

    def _corners(self, length: int, wraps: bool) -> list[int]:
        if wraps:  # the last is the first again
            return [
                round(at) for at in np.linspace(0, length, max(2, round(length / self.pitch)) + 1)
            ]
        return list(range(0, max(length - self.side, 0) + self.pitch, self.pitch))

    def _place(self, corner: Shape, torus: Shape) -> tuple[Array, ...]:
        return np.ix_(
            *((at + np.arange(self.side)) % n for at, n in zip(corner, torus, strict=True))
        )

    def _count(self, block: Array, times: int) -> None:
        source, y, x = block
        self.stocks[source].use[y : y + self.side, x : x + self.side] += times
        self.laid += times * self.side**2

    def _block(self, block: Array) -> Floats:
        """Its pixels, with a last channel of ones that marks them as known."""
        source, y, x = block
        pixels = self.stocks[source].pixels[y : y + self.side, x : x + self.side]
        return np.concatenate([pixels, np.ones_like(pixels[..., :1])], 2)

    def _choose(self, window: Floats, sources: list[int], evenly: bool = True) -> Array:
        """The block that suits what is known of `window`, favouring parts that are little used."""
        known = window[..., -1]
        spectra = [self._spectrum(-2 * window[..., c] * known) for c in range(self.channels)] + [
            self._spectrum(known)
        ]
        unevenness = np.float32(evenly * self.evenness / (1 + self.laid / self.area) ** 0.5)
        options = []
        for number in self.rng.permutation(sources)[:_SOURCES_TRIED]:
            stock = self.stocks[number]
            height, width = stock.places.shape
            use = cv2.blur(stock.use, (self.side, self.side), anchor=(0, 0))[:height, :width]
            costs = stock.errors(spectra, float(known.sum()) + 1) + unevenness * use
            costs += np.float32(_CHANCE) * self.rng.random(costs.shape, np.float32)
            costs[~stock.places] = np.inf
            y, x = divmod(int(costs.argmin()), width)
            options.append((costs[y, x], number, y, x))
        block = np.array(min(options)[1:])
        self._count(block, 1)
        return block

    def _miss(self, canvas: Floats, shape: Shape, may_shear: bool) -> Array:
        """How far, down and across, from the tile's right edge the canvas repeats its left edge."""
        height, width = shape
        strip, across = self.side - self.pitch, min(self.pitch // 2, width // 12)
        down = min(self.pitch // 2, height // 12) * may_shear
        start = canvas[down : height - down, :strip, :-1].copy()
        end = canvas[:height, width - across : width + across + strip, :-1].copy()
        errors = cv2.matchTemplate(end, start, cv2.TM_SQDIFF)
        shifts = np.moveaxis(np.indices(errors.shape), 0, 2) - np.array([down, across])
        costs = (
            errors / (errors.mean() + 1e-9) + 0.3 * (np.abs(shifts) @ [4, 1]) / self.pitch
        )  # a slant shows more than a stretch
        return np.asarray(shifts.reshape(-1, 2)[costs.argmin()])

    def _rechoose(
        self, blocks: dict[Shape, Array], torus: Shape, kin: dict[int, list[int]]
    ) -> None:
        """Choose again the blocks at a join, now with neighbours on every side."""
        sums = np.zeros((*torus, self.channels + 1), np.float32)
        for corner, block in blocks.items():
            sums[self._place(corner, torus)] += self._block(block)
        joins = [
            c
            for c in blocks
            if any(
                at < self.pitch // 2 or at + self.side > n for at, n in zip(c, torus, strict=True)
            )
        ]
        corners = [*joins, *reversed(joins)]
        for number, corner in enumerate(corners):
            place = self._place(corner, torus)
            self._count(blocks[corner], -1)
            others = sums[place] - self._block(blocks[corner])
            blocks[corner] = self._choose(
                others / np.maximum(others[..., -1:], 1), kin[blocks[corner][0]]
            )
            sums[place] = others + self._block(blocks[corner])
            if number % 64 == 0:
                self.job.report("laying out", 1)

    def _sew(self, blocks: dict[Shape, Array], shape: Shape) -> Ints:
        """Lay the blocks in order, each cut along the lines where it differs least."""
        canvas = np.zeros((*shape, self.channels + 1), np.float32)
        field, inside = np.zeros((*shape, 3), np.int32), np.indices((self.side, self.side))
        overlap = self.side - self.pitch
        for corner, block in blocks.items():
            place = self._place(corner, shape)
            old, new = canvas[place], self._block(block)
            known, taken = old[..., -1] > 0, np.ones((self.side, self.side), bool)
            errors = cv2.blur(((old - new)[..., :-1] ** 2).sum(2) * known, (3, 3))
            for turns in range(4):
                if np.rot90(known, turns)[self.side // 2, 0]:
                    strip = np.rot90(np.where(known, errors, np.float32(9)), turns)[
                        :, :overlap
                    ].copy()
                    path = np.empty(self.side, np.int32)
                    _cheapest_path(strip, path)
                    np.rot90(taken, turns)[inside[1] <= path[:, None]] = False
            taken = (taken | ~known)[..., None]
            canvas[place] = np.where(taken, new, old)
            field[place] = np.where(
                taken, np.stack([0 * inside[0], *inside], 2) + block, field[place]
            )
        return field


@kernel
def _cheapest_path(errors: Floats, path: Ints) -> None:
    """From top to bottom, a column at most to either side each row. `errors` is used up."""
    height, width = errors.shape
    for y in range(1, height):
        for x in range(width):
            errors[y, x] += min(
                errors[y - 1, max(x - 1, 0)], errors[y - 1, x], errors[y - 1, min(x + 1, width - 1)]
            )
    low, high = 0, width
    for y in range(height - 1, -1, -1):
        best = low
        for x in range(low, high):
            best = x if errors[y, x] < errors[y, best] else best
        path[y], low, high = best, max(best - 1, 0), min(best + 2, width)

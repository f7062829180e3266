"""What the engine is asked, and how hard it should try."""

from dataclasses import dataclass
from typing import Literal

from likewise.arrays import Ints, Mask, Pixels, Shape

Quality = Literal["draft", "normal", "best"]


@dataclass(frozen=True)
class Source:
    """An example to take patches from."""

    style: Pixels
    guides: tuple[Pixels, ...] = ()
    mask: Mask | None = None
    """True where pixels may be used."""


@dataclass(frozen=True)
class Target:
    """The picture to be made."""

    shape: Shape
    guides: tuple[Pixels, ...] = ()
    style: Pixels | None = None
    """Fixed pixels outside `mask`, and a first guess inside it."""
    mask: Mask | None = None
    """True where pixels are to be synthesised."""
    wrap: tuple[bool, bool] = (False, False)
    """Whether the bottom joins the top, and whether the right joins the left."""
    start: Ints | None = None
    """A first field, in pixels of the coarsest level: (rows, columns, 3) of source, y and x."""


@dataclass(frozen=True)
class Problem:
    """Cover the target with source patches that agree with its guides and with each other.

    The style has weight 1. Each weight is spread evenly over its image's channels.
    """

    sources: tuple[Source, ...]
    target: Target
    weights: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        first, target = self.sources[0], self.target
        channels = [layer.shape[2] for layer in (first.style, *first.guides)]
        if len(self.weights) != len(first.guides):
            raise ValueError("every guide needs one weight")
        for source in self.sources:
            _check(source.style.shape[:2], channels, [source.style, *source.guides], source.mask)
        _check(target.shape, channels, [target.style, *target.guides], target.mask)


def _check(
    shape: tuple[int, ...], channels: list[int], layers: list[Pixels | None], mask: Mask | None
) -> None:
    # Kernels trust these shapes, so a mismatch must never reach them.
    for layer, count in zip(layers, channels, strict=True):
        if layer is not None and layer.shape != (*shape, count):
            raise ValueError(f"expected a layer of shape {(*shape, count)}, not {layer.shape}")
        if layer is not None and layer.dtype not in ("uint8", "uint16", "float32"):
            raise ValueError(f"expected uint8, uint16 or float32 samples, not {layer.dtype}")
    if mask is not None and mask.shape != shape:
        raise ValueError(f"expected a mask of shape {shape}, not {mask.shape}")


@dataclass(frozen=True)
class Settings:
    patch_size: int = 5
    uniformity: float = 500
    """The cost of a source patch used once more than its share: ebsynth's, at patch size 5."""
    coherence: float = 1.0
    """Scales how much better a patch must be to break with its neighbours."""
    levels: int | None = None
    """The most pyramid levels; by default as many as the sizes allow."""
    quality: Quality = "normal"
    seed: int = 0

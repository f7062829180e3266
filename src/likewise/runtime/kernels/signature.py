"""The annotations that give a kernel its one signature.

A parameter is an `int`, a `float`, a `bool`, a `np.float32`, one of the arrays below, or a
`NamedTuple` of such. An array is contiguous, and its name ends in its number of dimensions.
"""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from likewise.arrays import Array


class Layout(NamedTuple):
    dtype: type[np.generic]
    dimensions: int


Word: TypeAlias = Any
"""An integer in a helper, of whatever width and sign Numba infers."""

Bytes1: TypeAlias = Annotated[Array, Layout(np.uint8, 1)]
Mask1: TypeAlias = Annotated[Array, Layout(np.bool_, 1)]
Mask2: TypeAlias = Annotated[Array, Layout(np.bool_, 2)]
Shorts2: TypeAlias = Annotated[Array, Layout(np.int16, 2)]
UnsignedShorts2: TypeAlias = Annotated[Array, Layout(np.uint16, 2)]
Ints1: TypeAlias = Annotated[Array, Layout(np.int32, 1)]
Ints2: TypeAlias = Annotated[Array, Layout(np.int32, 2)]
Ints3: TypeAlias = Annotated[Array, Layout(np.int32, 3)]
Unsigned1: TypeAlias = Annotated[Array, Layout(np.uint32, 1)]
Unsigned2: TypeAlias = Annotated[Array, Layout(np.uint32, 2)]
Longs1: TypeAlias = Annotated[Array, Layout(np.int64, 1)]
Floats1: TypeAlias = Annotated[Array, Layout(np.float32, 1)]
Floats2: TypeAlias = Annotated[Array, Layout(np.float32, 2)]
Floats3: TypeAlias = Annotated[Array, Layout(np.float32, 3)]
Floats4: TypeAlias = Annotated[Array, Layout(np.float32, 4)]
Doubles1: TypeAlias = Annotated[Array, Layout(np.float64, 1)]
Doubles2: TypeAlias = Annotated[Array, Layout(np.float64, 2)]


class Lanes:
    """Eight floats in one register. They exist only inside kernels."""


LANES = 8

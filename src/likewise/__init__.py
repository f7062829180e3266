"""Image processing by example: show a before and an after, and Likewise does likewise.

An image is a path, a NumPy array, a Pillow image or an earlier result. Integers span their
type and floats 0 to 1. Every verb returns a `Result`.
"""

import lazy_loader

# The names in __init__.pyi load on first use, so that importing the package costs little.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

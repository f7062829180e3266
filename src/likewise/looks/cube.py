"""A look's colour as a 3D lookup table, in the Cube format that editors and ffmpeg read."""

from likewise.errors import Loss, OutputError
from likewise.fit.color_map import grid_colors
from likewise.image.profiles import same_space
from likewise.looks.look import Look

_SIZE = 33


def cube_text(look: Look, name: object) -> tuple[str, list[str]]:
    """The file, and notices of what it leaves out."""
    chain = look.chain
    if look.BEYOND_LUT is None or (chain.spatial and chain.spatial.finds_edges):
        raise OutputError(
            f"{name}: this look has no part that a LUT can hold; save it as .likewise"
        )
    lost = [stage.describe() for stage in (chain.spatial, chain.shading) if stage]
    lost += look.BEYOND_LUT
    notices: list[str] = []
    if lost:
        notices.append(
            Loss(
                f"{name} holds the colour only: a LUT cannot hold {' or '.join(lost)};"
                " a .likewise file can"
            )
        )
    if not same_space(look.profile, None):
        notices.append(f"{name} is for pictures in the pair's own colour space, which is not sRGB")
    red_fastest = grid_colors(_SIZE).transpose(2, 1, 0, 3).reshape(1, -1, 3)
    rows = [f"{r:.6f} {g:.6f} {b:.6f}" for r, g, b in chain.map_colors(red_fastest)[0].tolist()]
    return "\n".join(['TITLE "Likewise"', f"LUT_3D_SIZE {_SIZE}", *rows, ""]), notices

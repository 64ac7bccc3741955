"""From rows to the triangle, at once or in chunks."""

from leapwise._moments.moments import Moments
from leapwise._moments.triangle import (
    NotFinite,
    Triangle,
    contiguous,
    readable,
    triangle_of,
    triangles_of,
)

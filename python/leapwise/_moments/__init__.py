"""From rows to the triangle, at once or in chunks."""

from leapwise._core import NotFinite, Triangle
from leapwise._moments.moments import Moments
from leapwise._moments.triangle import rows_of, triangle_of, triangles_of

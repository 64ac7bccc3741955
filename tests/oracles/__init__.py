"""Independent computations that the tests compare with, and the seeded problems that they get."""

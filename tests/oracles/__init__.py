"""Independent computations that the tests compare with, and the seeded problems that they get.

The tests check the first few seeds. Run as a program, a module checks as many as it is asked to,
which its docstring calls the long run.
"""

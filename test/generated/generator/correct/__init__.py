"""Random correct kernels, whose output must not depend on the checks."""

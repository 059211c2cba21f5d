"""Generates kernels whose verdict is known, and holds cudasan to it."""

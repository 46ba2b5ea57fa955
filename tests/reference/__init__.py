"""Parity with R: the cases, the scripts that run R on them, its numbers, and the tests."""

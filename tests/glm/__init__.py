"""Checks of the solver against mathematics that is written out again, plainly, in textbook.py."""

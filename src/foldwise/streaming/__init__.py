"""Rows that stay in their files, or on a cluster's workers, and are read a piece at a time."""

"""The compiled inner loops.

All but `blocks` and `risk_sets` solve one problem: minimise a convex quadratic plus the penalty,
within limits. `operators` hides how the quadratic is stored, so one method serves every strategy.
"""

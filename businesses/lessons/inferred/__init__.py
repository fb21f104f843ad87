"""Lessons that nobody tells, which must be inferred from how many cases turned out.

A world declares its `Casework`: lists of `Cases`, each with decisions of the kinds `Rate`, `Rule` and `Lag`.
`engine.py` deals and settles the cases, and `learner.py` plays them. All arithmetic is on whole numbers.
"""

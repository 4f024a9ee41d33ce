# For dsh 0.1.5-rc.1.
# TODO: replace the empty list with an `insert` of the invariant registry and its two companions.
[]

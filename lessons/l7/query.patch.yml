# TODO: replace the empty list with two entries.
#   1. Configure the existing row `session-query-sqlite`, so that search is switched on.
#   2. Insert a row for the package that holds the five query tools.
[]

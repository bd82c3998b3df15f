"""From a typed table to sums, values and intervals. `passes` shows the order of the work."""

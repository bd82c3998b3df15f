"""CSV and its kin. `delimited.scan_delimited` reads one file."""

"""Parquet, Arrow and ORC. `files.scan_columnar` reads the needed columns of one file."""

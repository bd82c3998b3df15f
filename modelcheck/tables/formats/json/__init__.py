"""JSON: `tables` reads files, on the strict `parsers`, and `paths` lead to nested fields."""

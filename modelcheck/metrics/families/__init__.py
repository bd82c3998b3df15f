"""The built-in metrics, with a file for each family."""

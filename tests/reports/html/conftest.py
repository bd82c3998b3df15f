from browsers import browser, show  # noqa: F401

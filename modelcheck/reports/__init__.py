"""The formats of a report. Each has a module with `render(report: RunReport) -> str`.

`formats` chooses among them, and `files` writes them. They share `summary` (what to say of a rule,
worst first), `figures` (how numbers are written) and `wording` (sentences, and users' text made
safe to show).
"""

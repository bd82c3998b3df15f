"""From a rule file to a Suite.

Start at `load.load_suite`. `merge` follows `extends`, `keys/` lists what a file may say, `checks`
reads a check, and `suite` has the records that all the rest of modelcheck works from.
"""

ENDINGS = (".modelcheck.yaml", ".modelcheck.yml")  # of the files that a folder is searched for

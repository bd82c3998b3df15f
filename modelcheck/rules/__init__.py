"""From a rule file to a Suite. Start at `load.py`; `keys.py` lists what a file may say."""

ENDINGS = (".modelcheck.yaml", ".modelcheck.yml")  # of the files that a folder is searched for

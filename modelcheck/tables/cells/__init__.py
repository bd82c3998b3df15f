"""How cells are read, whatever format held them.

`text`, `numbers`, `times` and `lists` each know the spellings of one kind of value. A column is
read in three steps: its parts give `evidence`, the whole column settles on one of the `readings`,
and each part is then put through that `conversion`. `options` holds what the rule file and the
source say about spelling.
"""

"""From sources and a request to one typed table.

`computed.load` is the way in. `table` holds what it takes and gives, and `contract` what a rule
file says of a column.

sources/       where a table is: files, cloud stores, lakes, databases, frames and Spark
formats/       how a file is laid out
cells/         what one cell means
load           reads the stored columns: `suppliers` finds them, `typed` reads, `join` joins
expressions/   the SQL of conditions and derived columns
computed/      adds those, and the breaches of a contract, to the stored columns: as `formula`s
"""

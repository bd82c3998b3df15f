"""The steps that `tables.join` takes.

The `ids` get one spelling, `spans` drops rows with their partners, the rest go into `buckets`,
`matching` pairs them, `agreement` compares their targets, and `supply` gives each need its column.
"""

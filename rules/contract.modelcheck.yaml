# What a table's cells may hold. It needs no model. Copy this file, and list your own columns.
# data: orders.parquet
columns: {id: order_id}            # so that reports name the rows at fault
contract:                          # each column must be there, with no gaps unless `missing` allows
  order_id: {type: integer, unique: true}
  country: {values: [DE, FR, BR]}
  code: {pattern: "[A-Z]{2}-[0-9]{4}", severity: warn}
  price: {type: number, min: 0, max: 10000, missing: 1%}
  ordered: {type: time}
  shipped: {type: time}
  # customer: {in: {data: customers.csv, column: id}}
extra_columns: warn
rules:
  - rows >= 100
  - count(shipped < ordered) == 0

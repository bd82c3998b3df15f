data: orders.csv
columns: {id: order_id}
contract:
  order_id: {type: integer, unique: true}
  customer: {in: {data: customers.csv, column: id}}
  country: {values: [DE, FR, NA]}
  price: {type: number, min: 0, max: 10000}
derive:
  margin: price - cost
rules:
  - count(shipped < ordered) == 0
  - share(margin > 0) >= 99.5%
  - {check: missing_rate(each) <= 1%, for_each: ["*"], except: [country]}

# Run with: graft test orders.test.yaml
connector: orders-sink.yaml
cases:
  - name: customers and products are shared between orders
    records: orders.jsonl
    graph: |
      (:Customer {customer: 7, name: "Ada"})
      (:Customer {customer: 8, name: "Zoë"})
      (:Product {sku: "tea"})
      (:Product {sku: "cups"})
      (:Customer {customer: 7})-[:BOUGHT {order: 1, quantity: 2}]->(:Product {sku: "tea"})
      (:Customer {customer: 7})-[:BOUGHT {order: 2, quantity: 6}]->(:Product {sku: "cups"})
      (:Customer {customer: 8})-[:BOUGHT {order: 3, quantity: 1}]->(:Product {sku: "tea"})

  - name: an order without a product is refused
    records:
      - {order: 4, customer: 7, quantity: 1}
    graph: []
    bad:
      - {record: 1, stage: decoder, cause: sku}

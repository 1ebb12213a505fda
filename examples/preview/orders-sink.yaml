# Orders become (:Customer)-[:BOUGHT]->(:Product). Try: graft preview orders-sink.yaml orders.jsonl
name: orders
connector.class: GraftSink
topics: orders
decoder: pattern
decoder.pattern: "(:Customer{!customer, name})-[:BOUGHT{!order, quantity}]->(:Product{!sku})"
sink: neo4j
sink.endpoint: bolt://localhost:7687
sink.username: neo4j
sink.password: ${env:NEO4J_PASSWORD}
errors.tolerance: all

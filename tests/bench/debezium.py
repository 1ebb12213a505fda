"""Measures the debezium decoder into Neo4j: a snapshot, then changed foreign keys. Exits with 1 on a wrong graph."""

import argparse
from collections.abc import Sequence

from bench.contenders import drain, start_servers
from bench.cost import print_costs
from stack.debezium_events import ChangeLog

MAPPING = {
    "decoder": "debezium",
    "decoder.node.customers": "(:Customer{!id})",
    "decoder.node.orders": "(:Order{!id})<-[:PLACED]-(:Customer{!id: customer_id})",
    "decoder.types.orders": "placed:MicroTimestamp,total:Decimal(2)",
}
RIGHT_ORDERS = """MATCH (c:Customer)-[:PLACED]->(o:Order)
    RETURN count(*) AS all, count(CASE WHEN c.id = (o.id + $shift) % $customers AND c.name = 'customer ' + c.id
        AND o.total = 12.5 AND o.placed.year = 2024 THEN 1 END) AS right"""


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench debezium", description=__doc__)
    parser.add_argument("--records", type=int, default=60_000, help="orders (default: %(default)s)")
    orders = parser.parse_args(arguments).records
    customers = orders // 10 + 2
    runs = {}
    with start_servers() as bench, bench.new_worker() as worker:
        for label in ("Customer", "Order"):
            bench.neo4j.require_unique(label, "id")
        # The first pair warms the server up.
        for shift, (name, op) in enumerate([("debezium, snapshot", "r"), ("debezium, changed keys", "u")] * 2):
            log = ChangeLog({"customers": ["id"], "orders": ["id"]})
            if op == "r":
                bench.neo4j.delete_data()
                for number in range(customers):
                    log.add(op, "customers", {"id": number, "name": f"customer {number}"})
            for number in range(orders):
                typed = {"placed": 1_709_288_100_000_000 + number, "total": "BOI="}
                log.add(op, "orders", {"id": number, "customer_id": (number + shift) % customers} | typed)
            topic, records = bench.kafka.create_topic(), log.records["customers"] + log.records["orders"]
            bench.kafka.produce(topic, records)
            run = runs[name] = drain(bench.kafka, worker, bench.neo4j.connection() | MAPPING, topic, len(records))
            [found] = bench.neo4j.run(RIGHT_ORDERS, shift=shift, customers=customers)
            if found != {"all": orders, "right": orders}:
                run.graph_difference = f"{found['right']} right orders of {found['all']}"
    return print_costs(runs)

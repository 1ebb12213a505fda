"""Measures the file source, the file sink and datagen. Exits with 1 if a result is wrong."""

import argparse
import json
from collections.abc import Sequence

from bench.cost import print_costs, source_cost, start_kafka, topic_cost


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser("./dev bench files", description=__doc__)
    parser.add_argument("--records", type=int, default=500_000, help="default: %(default)s")
    count = parser.parse_args(arguments).records
    values = [{"id": number, "name": f"plant {number}", "height": number / 8} for number in range(count)]
    with start_kafka() as bench:
        (bench.folder / "plants").write_text("".join(json.dumps(value) + "\n" for value in values))
        topic = bench.kafka.create_topic()
        config = {"source": "file", "source.file": "plants", "source.topic": topic}
        source = source_cost(bench, config | {"value.converter": "StringConverter"}, topic, count)
        sink, copied = topic_cost(bench, {}, topic)
        if copied != values:
            source.graph_difference = sink.graph_difference = "the copy differs from the file"

        runs = {"file source": source, "file sink, JSON lines": sink}
        for quickstart, field in (("users", "userid"), ("orders", "address")):
            topic = bench.kafka.create_topic()
            options = {"kafka.topic": topic, "quickstart": quickstart, "max.interval": "0", "iterations": str(count)}
            config = {"source": "datagen"} | {f"source.{key}": value for key, value in options.items()}
            run = runs[f"datagen, {quickstart}"] = source_cost(bench, config, topic, count)
            if (made := sum(field in value for value in topic_cost(bench, {}, topic)[1])) != count:
                run.graph_difference = f"{made} {quickstart}"
    return print_costs(runs)

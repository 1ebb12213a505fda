#include "core/config/connector_options.hpp"

namespace graft::core {

Options connector_options(bool is_source) {
  Options options{
      Option::text("name", "The connector's name.").required(),
      Option::text("connector.class", "GraftSink, GraftSource or the class name of a preset.").required(),
      Option::integer("tasks.max", "How many tasks share the work.").fallback("1").minimum("1"),
      Option::integer("memory.budget.bytes", "What a task may hold in batches and in Kafka's client.")
          .fallback("100663296")
          .minimum("4194304"),
      Option::text("errors.tolerance", "Whether a bad record fails the task, or is skipped.")
          .choices("none,all")
          .fallback("none"),
      Option::duration("errors.retry.timeout",
                       "How long a record is retried after a failure that may pass; -1 for ever. An outage is always "
                       "waited out.")
          .fallback("0")
          .minimum("-1"),
      Option::duration("errors.retry.delay.max.ms", "The longest pause between attempts.")
          .fallback("5000")
          .minimum("0"),
      Option::boolean("errors.log.enable", "Whether every bad record is logged, instead of one every few seconds.")
          .fallback("false"),
      Option::boolean("errors.log.include.messages",
                      "Whether a bad record's log line also gives its timestamp and size.")
          .fallback("false"),
      Option::text("producer.override.*", "Keys of Kafka's producer."),
      Option::text("admin.override.*", "Keys of the client that creates topics.")};
  const Options of_sources{
      Option::list("topic.creation.groups", "Groups of topics that are created with settings of their own."),
      Option::text("exactly.once.support",
                   "With `required`, the config is refused unless records and offsets can share a transaction.")
          .choices("requested,required")
          .fallback("requested"),
      Option::text("transaction.boundary", "Each poll is one transaction, whichever is chosen.")
          .choices("poll,interval,connector")};
  const Options of_sinks{
      Option::list("topics", "The topics to consume."),
      Option::text("topics.regex", "Instead of `topics`: a regular expression for whole topic names."),
      Option::integer("batch.max.records", "The largest batch. Below it, the size adapts to the target.")
          .fallback("20000")
          .minimum("1"),
      Option::text("delivery.guarantee", "With exactly_once, a sink that can do so stores its position with the data.")
          .choices("exactly_once,at_least_once")
          .fallback("exactly_once"),
      Option::text("ordering",
                   "For change events: `source` merges all partitions in one task; `partition` lets tasks share them.")
          .choices("source,partition")
          .fallback("source"),
      Option::duration("ordering.wait.ms",
                       "How long an event waits for an earlier one in a partition that is at its end.")
          .fallback("50")
          .minimum("0"),
      Option::text("errors.deadletterqueue.topic.name", "The topic that bad records are sent to."),
      Option::integer("errors.deadletterqueue.topic.replication.factor",
                      "For creating it; -1 for the broker's default.")
          .fallback("-1")
          .minimum("-1"),
      Option::boolean("errors.deadletterqueue.context.headers.enable",
                      "Whether dead letters carry their origin and cause.")
          .fallback("false"),
      Option::text("consumer.override.*", "Keys of Kafka's consumer.")};
  const Options& more = is_source ? of_sources : of_sinks;
  options.insert(options.end(), more.begin(), more.end());
  return options;
}

Options chain_options() {
  return {Option::text("key.converter", "The converter of keys; the worker's if unset."),
          Option::text("value.converter", "The converter of values; the worker's if unset."),
          Option::text("header.converter", "The converter of headers; the worker's if unset."),
          Option::list("transforms", "Aliases of the transforms, in order."),
          Option::list("predicates", "Aliases of the predicates that transforms name.")};
}

}  // namespace graft::core

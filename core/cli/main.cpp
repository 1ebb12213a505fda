#include <CLI/CLI.hpp>
#include <iostream>

#include "core/base/text.hpp"
#include "core/base/version.hpp"
#include "core/cli/run.hpp"
#include "core/cli/verify.hpp"

int main(int argc, char** argv) {
  CLI::App app("Keeps graph databases in step with Kafka, from Kafka Connect's configs.", "graft");
  app.set_version_flag("--version", std::string("graft ") + graft::core::version);
  app.require_subcommand();

  std::vector<std::string> files;
  CLI::App* run = app.add_subcommand("run", "Run the worker");
  run->add_option("files", files, "A worker file, connector files, or both: .properties, .json or .yaml");
  run->footer("Example: graft run worker.properties users-sink.json");

  graft::core::VerifyOptions options;
  CLI::App* verify = app.add_subcommand("verify", "Compare a source graph with its copy");
  verify->add_option("files", files, "The source's and the sink's connector file, after a worker file if there is one")
      ->required();
  verify->add_flag("--json", options.writes_json, "Print one JSON document");
  verify->add_option("--limit", options.most_listed, "List at most this many elements; the totals count all")
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
      ->capture_default_str();
  verify->footer(
      "Lists the missing, extra and different elements of the copy, and changes nothing. While the source is being\n"
      "written, or the connectors lag, changes on their way show as drift.\n"
      "Exits with 0 if the copy is clean, 1 on drift, and 2 if it could not compare.\n\n"
      "Example: graft verify worker.properties neo4j-capture.json neptune-sink.json");

  const auto failure = [&] { return verify->count() > 0 ? graft::core::could_not_compare : EXIT_FAILURE; };
  try {
    app.parse(argc, argv);
    if (verify->parsed()) return graft::core::verify_copy(files, options);
    graft::core::run_worker(files);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : failure();
  } catch (const std::exception& error) {
    std::cerr << "graft: " << graft::core::trim(error.what()) << '\n';
    return failure();
  }
}

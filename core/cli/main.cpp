#include <CLI/CLI.hpp>
#include <iostream>

#include "core/base/text.hpp"
#include "core/base/version.hpp"
#include "core/cli/run.hpp"

int main(int argc, char** argv) {
  CLI::App app("Keeps graph databases in step with Kafka, from Kafka Connect's configs.", "graft");
  app.set_version_flag("--version", std::string("graft ") + graft::core::version);
  app.require_subcommand();

  std::vector<std::string> files;
  CLI::App* run = app.add_subcommand("run", "Run the worker");
  run->add_option("files", files, "A worker file, connector files, or both: .properties, .json or .yaml");
  run->footer("Example: graft run worker.properties users-sink.json");

  CLI11_PARSE(app, argc, argv);
  try {
    graft::core::run_worker(files);
  } catch (const std::exception& error) {
    std::cerr << "graft: " << graft::core::trim(error.what()) << '\n';
    return EXIT_FAILURE;
  }
}

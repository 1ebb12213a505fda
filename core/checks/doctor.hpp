// Asks the servers of a worker and its connectors whether they can be used. Changes nothing.
#pragma once

#include "core/config/validation.hpp"
#include "core/preview/preview.hpp"

namespace graft::core::checks {

enum class Verdict : uint8_t { ok, warning, failed, skipped };

struct Diagnosis {
  Verdict verdict;
  std::string connector;  // empty for the worker
  std::string subject;
  std::string message;
};

struct Patient {
  ConnectorPlan plan;
  std::set<preview::Lookup> lookups;  // that sample records have shown
};

// Puts all questions side by side, and gives up on each after `timeout`. A plugin that does not stop when it is told to
// is left running, so end the process without destroying the registry.
std::vector<Diagnosis> examine(const Validator& validator, const WorkerConfig& worker,
                               const std::vector<Patient>& patients, Millis timeout);

}  // namespace graft::core::checks

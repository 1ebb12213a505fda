#include "sink.hpp"

namespace graft::gremlin {

neptune::Mapping Sink::read_mapping(const Settings& settings) {
  return {settings, {settings.text("lists") == "set", settings.text("temporals") == "date"}};
}

Options Sink::options() {
  Options all = Server::options();
  std::ranges::copy(neptune::Writer::options(), std::back_inserter(all));
  all.push_back(Option::text("lists", "How a vertex stores a list. JSON text keeps its order and duplicates.")
                    .choices("set,json")
                    .fallback("set"));
  all.push_back(Option::text("temporals", "How dates and date-times are stored. Text keeps zones and nanoseconds.")
                    .choices("date,text")
                    .fallback("date"));
  return all;
}

Sink::Sink(const Settings& settings, Host host)
    : server_(settings, host), writer_(settings, read_mapping(settings), host, server_) {}

}  // namespace graft::gremlin

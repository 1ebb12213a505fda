// connectors/<hash>.json and offsets/<hash>.json, each replaced whole. A hash, because a name can be any text.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>
#include <sys/file.h>

#include <array>
#include <atomic>
#include <mutex>
#include <stdexcept>

#include "core/base/files.hpp"
#include "core/base/log.hpp"
#include "core/cluster/stored_json.hpp"

namespace graft::core {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;

std::string file_name(const std::string& connector) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(connector.data()), connector.size(), digest.data());
  return fmt::format("{:02x}.json", fmt::join(digest, ""));
}

void write_state(const fs::path& file, const std::string& connector, const auto& write_members) {
  JsonWriter json;
  json.object([&] {
    json.key("format").value(format_version);
    json.key("name").value(connector);
    write_members(json);
  });
  replace_file(file, json.text());
}

// Going on without a file that cannot be read would lose a connector or repeat its records unseen.
auto read_state(const fs::path& file, const auto& read_members) {
  try {
    const rapidjson::Document document = parse_json(read_file(file));
    if (member_of(document, "format") != format_version) {
      throw std::invalid_argument(
          fmt::format("it is not of format {}; a newer Graft may have written it", format_version));
    }
    return read_members(document);
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(fmt::format("The state file {} cannot be read: {}", file.string(), error.what()));
  }
}

class OffsetFile final : public OffsetStore {
 public:
  OffsetFile(fs::path file, std::string connector) : file_(std::move(file)), connector_(std::move(connector)) {}

  SourceOffsets load(const std::stop_token& /*stop*/) override {
    if (!fs::exists(file_)) return {};
    return read_state(file_,
                      [](const auto& state) { return required_map<SourceOffsets>(member_of(state, "offsets")); });
  }

  void store(const SourceOffsets& changed) override {
    const std::scoped_lock lock(mutex_);
    SourceOffsets all = changed;
    all.merge(load({}));
    std::erase_if(all, [](const auto& entry) { return entry.second.empty(); });
    write_state(file_, connector_, [&](JsonWriter& json) { json.key("offsets").map(all); });
  }

 private:
  fs::path file_;
  std::string connector_;
  std::mutex mutex_;
};

fs::path private_folder(const fs::path& folder) {
  if (fs::create_directories(folder)) fs::permissions(folder, fs::perms::owner_all);
  return folder;
}

std::vector<fs::path> state_files(const fs::path& folder) {
  std::vector<fs::path> files(fs::directory_iterator(folder), {});
  std::erase_if(files, [](const fs::path& file) { return file.extension() != ".json"; });
  return files;
}

// A restart changes none of it, and so needs no disk, which may be full.
auto lasting(const StoredConnector& connector) { return std::tie(connector.config, connector.target, connector.crash); }

class StateFolder final : public StateStore {
 public:
  explicit StateFolder(const fs::path& root)
      : lock_(private_folder(root) / "lock", O_RDWR | O_CREAT),
        connectors_(private_folder(root / "connectors")),
        offsets_(private_folder(root / "offsets")) {
    if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
      throw std::runtime_error(
          fmt::format("Another worker uses the folder {}. Give each its own state.dir", root.string()));
    }
    StoredConnectors connectors;
    for (const fs::path& file : state_files(connectors_)) {
      connectors.insert(read_state(file, [](const auto& state) {
        return std::pair(required_string(member_of(state, "name")), read_connector(state));
      }));
    }
    known_ = std::make_shared<const StoredConnectors>(std::move(connectors));
  }

  std::shared_ptr<const StoredConnectors> connectors() const override { return known_.load(); }

  void update(const std::string& name, const Change& change) override {
    const std::scoped_lock lock(mutex_);
    const std::optional<StoredConnector> before = find_in(*connectors(), name);
    std::optional<StoredConnector> after = before;
    change(after);
    if (after == before) return;
    if (!after) {
      fs::remove(connectors_ / file_name(name));
      sync_folder(connectors_);
    } else if (!before || lasting(*before) != lasting(*after)) {
      write_state(connectors_ / file_name(name), name, [&](JsonWriter& json) { write_connector(json, *after); });
    }
    known_ = replaced(*connectors(), name, std::move(after));
  }

  std::shared_ptr<OffsetStore> offsets(const std::string& connector) override {
    const std::scoped_lock lock(mutex_);
    auto& file = offset_files_[connector];
    if (!file) file = std::make_shared<OffsetFile>(offsets_ / file_name(connector), connector);
    return file;
  }

 private:
  FileDescriptor lock_;
  fs::path connectors_;
  fs::path offsets_;
  std::mutex mutex_;
  std::atomic<std::shared_ptr<const StoredConnectors>> known_;
  std::map<std::string, std::shared_ptr<OffsetStore>> offset_files_;
};

}  // namespace

std::unique_ptr<StateStore> open_state_folder(const fs::path& folder) { return std::make_unique<StateFolder>(folder); }

void move_state_folder(const fs::path& folder, StateStore& target) {
  if (!fs::exists(folder / "connectors")) return;
  StateFolder source(folder);
  // Offsets go first, because another worker runs a connector as soon as it is stored.
  for (const fs::path& file : state_files(folder / "offsets")) {
    const std::string name =
        read_state(file, [](const auto& state) { return required_string(member_of(state, "name")); });
    if (target.offsets(name)->load({}).empty()) target.offsets(name)->store(source.offsets(name)->load({}));
  }
  for (const auto& [name, connector] : *source.connectors()) {
    target.update(name, [&](std::optional<StoredConnector>& stored) {
      if (stored) return;
      stored = connector;
      stored->first_slot = free_slots(*target.connectors(), name, stored->tasks);
    });
  }
  const fs::path moved = folder / fmt::format("moved-{}", std::time(nullptr));
  for (const char* part : {"connectors", "offsets"}) fs::rename(folder / part, private_folder(moved) / part);
  log(Level::info,
      fmt::format("The state of {} is in Kafka now. Its files are kept in {}", folder.string(), moved.string()));
}

}  // namespace graft::core

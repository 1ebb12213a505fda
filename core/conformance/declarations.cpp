#include "core/conformance/declarations.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <set>

#include "core/base/text.hpp"
#include "core/config/option_check.hpp"
#include "core/conformance/child.hpp"

namespace graft::core::conformance {
namespace {

template <class T>
std::vector<T> read_array(std::ifstream& file, uint64_t offset, size_t bytes) {
  std::vector<T> array(bytes / sizeof(T));
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(array.data()), static_cast<std::streamsize>(array.size() * sizeof(T)));
  if (!file) throw std::runtime_error("its sections cannot be read");
  return array;
}

std::vector<std::string> exported_symbols(const std::filesystem::path& library) {
  std::ifstream file(library, std::ios::binary);
  const Elf64_Ehdr header = read_array<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr)).front();
  const auto sections = read_array<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  const auto table = std::ranges::find(sections, uint32_t{SHT_DYNSYM}, &Elf64_Shdr::sh_type);
  if (table == sections.end()) throw Skip("it has no section headers");
  const Elf64_Shdr& strings = sections.at(table->sh_link);
  std::vector<char> names = read_array<char>(file, strings.sh_offset, strings.sh_size);
  names.push_back('\0');
  std::vector<std::string> exported;
  for (const Elf64_Sym& symbol : read_array<Elf64_Sym>(file, table->sh_offset, table->sh_size)) {
    const bool is_exported = symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL;
    if (is_exported) exported.emplace_back(&names.at(symbol.st_name));
  }
  return exported;
}

std::string fault_of(const graft_option& option) {
  const std::string name = lower(option.name);
  if (name.empty() || name.contains(' ') || name.substr(0, name.size() - 1).contains('*')) return "is no usable key";
  if (*option.doc == '\0') return "has no doc";
  if ((option.flags & GRAFT_REQUIRED) != 0 && option.fallback != nullptr) return "is required, yet has a default";
  const bool names_secret = name.ends_with("password") || name.ends_with("secret") || name.ends_with("passphrase");
  if (names_secret && option.type == GRAFT_OPTION_TEXT && (option.flags & GRAFT_SECRET) == 0) {
    return "is not declared secret";
  }
  try {
    OptionCheck().read({}, "", std::span(&option, 1));
  } catch (const std::invalid_argument& error) {
    return fmt::format("has a default that is not valid: {}", error.what());
  }
  return "";
}

}  // namespace

void check_exports(const std::filesystem::path& library) {
  std::vector<std::string> extra = exported_symbols(library);
  // Some linkers add the others to every library.
  for (const char* name : {"graft_plugin_entry", "_init", "_fini", "_edata", "_end", "__bss_start"}) {
    std::erase(extra, name);
  }
  if (extra.empty()) return;
  throw std::runtime_error(
      fmt::format("it exports {} more than graft_plugin_entry, such as {}. Link it with the SDK's plugin.map",
                  extra.size(), extra.front()));
}

void check_declaration(const Plugin& plugin) {
  std::vector<std::string> faults;
  if (*plugin.declaration.doc == '\0') faults.emplace_back("it has no doc");
  if (plugin.declaration.kind == GRAFT_SINK && !plugin.has(GRAFT_TAKES_RECORDS | GRAFT_TAKES_CHANGES)) {
    faults.emplace_back("its flags have neither GRAFT_TAKES_RECORDS nor GRAFT_TAKES_CHANGES");
  }
  std::set<std::string_view> seen;
  for (const graft_option& option : plugin.options) {
    const std::string fault = seen.insert(option.name).second ? fault_of(option) : "is declared twice";
    if (!fault.empty()) faults.push_back(fmt::format("the option \"{}\" {}", option.name, fault));
  }
  if (!faults.empty()) throw std::runtime_error(fmt::to_string(fmt::join(faults, "; ")));
}

}  // namespace graft::core::conformance

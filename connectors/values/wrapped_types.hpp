// The types of Neo4j's source connector, in the order of the fields of its EXTENDED wrapper.
#pragma once

#include <array>
#include <string_view>

#include "graft/abi.h"

namespace graft::neo4j {

struct WrappedType {
  std::string_view scalar;
  std::string_view list;
  uint32_t kind;
  std::string_view java_name;
};

inline constexpr std::array<WrappedType, 12> wrapped_types{{
    {"B", "LB", GRAFT_BOOL},
    {"I64", "LI64", GRAFT_INT},
    {"F64", "LF64", GRAFT_FLOAT},
    {"S", "LS", GRAFT_STRING},
    {"BA", "BA", GRAFT_BYTES},
    {"TLD", "LTLD", GRAFT_DATE, "LocalDate"},
    {"TLDT", "LTLDT", GRAFT_LOCAL_DATE_TIME, "LocalDateTime"},
    {"TLT", "LTLT", GRAFT_LOCAL_TIME, "LocalTime"},
    {"TZDT", "LZDT", GRAFT_DATE_TIME, "ZonedDateTime"},
    {"TOT", "LTOT", GRAFT_TIME, "OffsetTime"},
    {"TD", "LTD", GRAFT_DURATION},
    {"SP", "LSP", GRAFT_POINT},
}};

}  // namespace graft::neo4j

// The tags of Bolt's structures.
#pragma once

#include <cstdint>

namespace graft::bolt::tag {

inline constexpr uint8_t node = 'N';
inline constexpr uint8_t relationship = 'R';
inline constexpr uint8_t unbound_relationship = 'r';
inline constexpr uint8_t path = 'P';
inline constexpr uint8_t date = 'D';
inline constexpr uint8_t time = 'T';
inline constexpr uint8_t local_time = 't';
inline constexpr uint8_t local_date_time = 'd';
inline constexpr uint8_t date_time = 'I';
inline constexpr uint8_t zoned_date_time = 'i';
inline constexpr uint8_t legacy_date_time = 'F';
inline constexpr uint8_t legacy_zoned_date_time = 'f';
inline constexpr uint8_t duration = 'E';
inline constexpr uint8_t point_2d = 'X';
inline constexpr uint8_t point_3d = 'Y';

inline constexpr uint8_t hello = 0x01;
inline constexpr uint8_t goodbye = 0x02;
inline constexpr uint8_t reset = 0x0F;
inline constexpr uint8_t run = 0x10;
inline constexpr uint8_t begin = 0x11;
inline constexpr uint8_t commit = 0x12;
inline constexpr uint8_t rollback = 0x13;
inline constexpr uint8_t discard = 0x2F;
inline constexpr uint8_t pull = 0x3F;
inline constexpr uint8_t route = 0x66;
inline constexpr uint8_t logon = 0x6A;
inline constexpr uint8_t success = 0x70;
inline constexpr uint8_t record = 0x71;
inline constexpr uint8_t ignored = 0x7E;
inline constexpr uint8_t failure = 0x7F;

}  // namespace graft::bolt::tag

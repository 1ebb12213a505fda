#pragma once

#include "core/plugin/value_text.hpp"

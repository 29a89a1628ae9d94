// JSON to text and back, for nlohmann::json and nlohmann::ordered_json. The library's parser and
// printer take seconds to compile, so only json_text.cpp has them.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace launchtune {

/// As Json::parse.
template <class Json = nlohmann::json>
Json parse_json(std::string_view text, typename Json::parser_callback_t filter = nullptr,
                bool may_throw = true);

/// On one line, unless an indent is given. Bytes that are not UTF-8 become U+FFFD.
template <class Json>
std::string json_text(const Json& json, int indent = -1);

}  // namespace launchtune

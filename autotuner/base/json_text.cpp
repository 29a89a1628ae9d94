#include "base/json_text.h"

namespace launchtune {

template <class Json>
Json parse_json(std::string_view text, typename Json::parser_callback_t filter, bool may_throw) {
  return Json::parse(text, std::move(filter), may_throw);
}

template <class Json>
std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template nlohmann::json parse_json(std::string_view, nlohmann::json::parser_callback_t, bool);
template nlohmann::ordered_json parse_json(std::string_view,
                                           nlohmann::ordered_json::parser_callback_t, bool);
template std::string json_text(const nlohmann::json&, int);
template std::string json_text(const nlohmann::ordered_json&, int);

}  // namespace launchtune

#include "base/untyped.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

namespace launchtune {
namespace {

template <class T>
T number_at(std::string_view bytes, std::size_t at) {
  T number{};
  const std::string_view part = bytes.substr(at, sizeof number);
  std::memcpy(&number, part.data(), part.size());
  return number;
}

bool is_ordinary_magnitude(double value) {
  return std::abs(value) > 1e-30 && std::abs(value) < 1e30;
}

template <class Floating>
bool close_as(std::string_view contents, std::string_view reference, std::size_t at,
              Tolerance tolerance) {
  if (at + sizeof(Floating) > contents.size()) return false;
  const double value = number_at<Floating>(contents, at);
  const double expected = number_at<Floating>(reference, at);
  return (is_ordinary_magnitude(value) || value == 0) &&
         (is_ordinary_magnitude(expected) || expected == 0) &&
         std::abs(value - expected) <= tolerance.absolute + tolerance.relative * std::abs(expected);
}

std::string likely_number(std::string_view bytes, std::size_t at) {
  if (bytes.size() == sizeof(double) && is_ordinary_magnitude(number_at<double>(bytes, 0)))
    return fmt::format("{}", number_at<double>(bytes, 0));
  if (is_ordinary_magnitude(number_at<float>(bytes, at)))
    return fmt::format("{}", number_at<float>(bytes, at));
  return std::to_string(number_at<std::int32_t>(bytes, at));
}

}  // namespace

UntypedDifference untyped_difference(std::string_view contents, std::string_view reference,
                                     Tolerance for_float, Tolerance for_double) {
  UntypedDifference difference;
  for (std::size_t at = 0; at < contents.size(); at += 4) {
    if (contents.substr(at, 4) == reference.substr(at, 4) ||
        close_as<float>(contents, reference, at, for_float) ||
        close_as<double>(contents, reference, at / 8 * 8, for_double)) {
      continue;
    }
    if (difference.words == 0)
      difference = {0, at, likely_number(contents, at), likely_number(reference, at)};
    ++difference.words;
  }
  return difference;
}

std::uint64_t changed_words(std::string_view before, std::string_view after) {
  std::uint64_t words = 0;
  for (std::size_t at = 0; at < before.size(); at += 4)
    words += before.substr(at, 4) != after.substr(at, 4) ? 1 : 0;
  return words;
}

}  // namespace launchtune

#pragma once

#include <string>

namespace launchtune {

/// Why a driver is too old for a build with a toolkit, or "". Both are numbers such as 12040.
inline std::string why_driver_is_too_old(int driver, int toolkit) {
  constexpr int kOldestDriver = 12040;  // it brought cuFuncGetParamInfo
  const int needed = toolkit / 1000 * 1000 > kOldestDriver ? toolkit / 1000 * 1000 : kOldestDriver;
  const auto text = [](int number) {
    return std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
  };
  if (driver >= needed) return "";
  return "the driver supports CUDA " + text(driver) + ", and this build of launchtune needs " +
         text(needed);
}

}  // namespace launchtune

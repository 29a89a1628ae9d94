#pragma once

#include "project/capture/injected/wire.h"

namespace launchtune::test {

/// What scripted_program tells `launchtune capture`, in place of a CUDA program with the library in
/// it.
struct Pretence {
  struct Memory {
    std::uint64_t address = 0;
    std::vector<std::uint8_t> before;
    std::vector<std::uint8_t> after;  ///< Empty if the launch leaves it alone.
    Place::Kind kind = Place::Kind::device;
    std::string variable;
    std::size_t zeros_behind = 0;

    [[nodiscard]] AddressRange range() const { return {address, before.size() + zeros_behind}; }
  };

  std::vector<nlohmann::json> news;  ///< Messages of one word and one value, which are sent first.
  std::vector<std::uint8_t> cubin;
  std::vector<std::uint8_t> image;    ///< A fatbin, or PTX.
  SeenLaunch launch;                  ///< Its allocations are the memory that is no variable.
  std::vector<std::uint8_t> objects;  ///< The fatbins of a device link.
  std::vector<SeenTexture> textures;
  int launches = 1;
  std::vector<Memory> memory;
  bool dies_in_launch = false;
  int status = 0;

  // For `tune`. These two are a config's expressions. Beside `block` and `grid` they have `launch`,
  // which counts from 1, and `capped`, for a launch with other code.
  std::string time_us;         ///< Empty if the launches are not timed.
  std::string right_if = "1";  ///< Otherwise the program prints WRONG.
  int wrong_status = 0;
  bool honours_swaps = true;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pretence::Memory, address, before, after, kind, variable,
                                   zeros_behind)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pretence, news, cubin, image, launch, objects, textures,
                                   launches, memory, dies_in_launch, status, time_us, right_if,
                                   wrong_status, honours_swaps)

}  // namespace launchtune::test

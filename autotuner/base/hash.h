#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace launchtune {

/// SHA-256 over a sequence of parts. Each part's length is hashed too, so ("ab", "c") differs from
/// ("a", "bc").
class Hasher {
 public:
  Hasher();
  Hasher& add(std::string_view part);
  Hasher& add(std::int64_t number) { return add(std::to_string(number)); }
  /// The first 128 bits in hexadecimal. Call it once.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace launchtune

#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace launchtune {

/// Compiler output that cannot be understood.
class UnreadableBinary : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Part of `bytes`, or UnreadableBinary if it lies outside them.
std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size);

template <class T>
T read_at(std::string_view bytes, std::uint64_t offset) {
  T value{};
  std::memcpy(&value, slice(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

/// The sections and symbols of a 64-bit ELF image. It points into the bytes that it was given.
struct Elf {
  struct Section {
    std::string_view name;
    std::string_view bytes;  ///< Empty for a section that only reserves space.
    Elf64_Shdr header;
  };
  struct Symbol {
    std::string_view name;
    Elf64_Sym entry;
  };

  explicit Elf(std::string_view image);

  /// A section's bytes, or none if there is no such section.
  [[nodiscard]] std::string_view bytes_of(std::string_view section_name) const;

  Elf64_Ehdr file;
  std::vector<Section> sections;
  std::vector<Symbol> symbols;
};

}  // namespace launchtune

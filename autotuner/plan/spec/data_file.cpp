#include "plan/spec/data_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "base/word_list.h"
#include "plan/spec/element_type.h"

namespace launchtune {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// NumPy's type codes that hold this scalar, without the byte order. NumPy has no bfloat16 or fp8
/// of its own.
std::vector<std::string> codes_for(Scalar scalar) {
  if (scalar == Scalar::boolean) return {"b1", "u1"};
  if (scalar == Scalar::bf16) return {"u2", "V2"};
  const unsigned size = size_of(scalar);
  if (is_floating(scalar) && size == 1) return {"u1", "V1"};
  if (is_floating(scalar)) return {fmt::format("f{}", size), fmt::format("c{}", 2 * size)};
  return {fmt::format("{}{}", is_unsigned(scalar) ? 'u' : 'i', size)};
}

/// Reads the Python dictionary at the front of a .npy file.
class NpyHeader {
 public:
  NpyHeader(std::string_view bytes, std::string name, Location where)
      : name_(std::move(name)), where_(std::move(where)) {
    if (!bytes.starts_with(kMagic) || bytes.size() < 12) damaged();
    const std::size_t length_bytes = bytes[kMagic.size()] == 1 ? 2 : 4;
    std::uint32_t length = 0;
    std::copy_n(bytes.data() + 8, length_bytes, reinterpret_cast<char*>(&length));
    size_ = 8 + length_bytes + length;
    if (size_ > bytes.size()) damaged();
    text_ = bytes.substr(8 + length_bytes, length);
  }

  [[nodiscard]] DataExtent extent(Scalar scalar) const {
    if (trim(between("descr", ":", "('")).starts_with('[')) {
      throw InputError(
          where_, fmt::format("{} holds a structured array", name_),
          "Save one field, or write the structs' bytes with array.tofile(\"data.bin\").");
    }
    const std::string_view type = between("descr", "'", "'");
    const std::vector<std::string> codes = codes_for(scalar);
    if (type.empty() || type[0] == '>' || std::ranges::find(codes, type.substr(1)) == codes.end()) {
      throw InputError(
          where_,
          fmt::format("{} holds {}, but the buffer is {}", name_, quote(type), name_of(scalar)),
          fmt::format("Save it as '<{}', or change the buffer's type.", codes[0]));
    }
    std::uint64_t count = type[1] == 'c' ? 2 : 1;
    int long_axes = 0;
    for (const std::string_view part : split(between("shape", "(", ")"), ',')) {
      const std::string_view axis = trim(part);
      if (axis.empty()) continue;
      std::uint64_t length = 0;
      if (std::from_chars(axis.begin(), axis.end(), length).ec != std::errc()) damaged();
      if (__builtin_mul_overflow(count, length, &count)) damaged();
      if (length > 1) ++long_axes;
    }
    if (long_axes > 1 && trim(between("fortran_order", ":", ",}")) == "True") {
      throw InputError(where_, fmt::format("{} is in Fortran order", name_),
                       "Save array.ravel(), with order='F' if the kernel reads it by columns.");
    }
    return {size_, count};
  }

  [[noreturn]] void damaged() const {
    throw InputError(where_, fmt::format("{} is not a whole .npy file", name_),
                     "Write it again with numpy.save.");
  }

 private:
  [[nodiscard]] std::string_view between(std::string_view key, std::string_view opener,
                                         std::string_view closers) const {
    const std::size_t at = text_.find(fmt::format("'{}'", key));
    const std::size_t start =
        at == std::string_view::npos ? at : text_.find(opener, at + key.size() + 2);
    const std::size_t end =
        start == std::string_view::npos ? start : text_.find_first_of(closers, start + 1);
    if (end == std::string_view::npos) damaged();
    return text_.substr(start + 1, end - start - 1);
  }

  std::string name_;
  Location where_;
  std::string_view text_;
  std::uint64_t size_ = 0;
};

/// Numbers in binary hardly ever go without a control character or a high bit.
bool is_table_of_numbers(std::string_view bytes) {
  if (bytes.starts_with("\ufeff")) bytes.remove_prefix(3);
  const auto is_text = [](char c) {
    return (c >= ' ' && c <= '~') || c == '\t' || c == '\r' || c == '\n';
  };
  return std::ranges::all_of(bytes, is_text) && std::ranges::any_of(bytes, is_digit) &&
         bytes.find_first_of("\n\t ,") != std::string_view::npos;
}

}  // namespace

DataExtent inspect_data_file(const fs::path& path, Scalar scalar, const Location& where) {
  check_regular_file(path, where);
  const std::string front = read_front(path, where, 1 << 16);
  const std::uint64_t size = fs::file_size(path);
  if (front.starts_with(kMagic) || path.extension() == ".npy") {
    const NpyHeader header(front, path.string(), where);
    const DataExtent extent = header.extent(scalar);
    if ((size - extent.offset) / size_of(scalar) < extent.count) header.damaged();
    return extent;
  }
  if (path.extension() == ".npz") {
    throw InputError(where, fmt::format("{} is an archive of arrays", path.string()),
                     "Save the array alone, with numpy.save.");
  }
  // Bytes may well be text, and so may whatever a capture has saved.
  const bool may_be_text =
      size_of(scalar) == 1 || path.extension() == ".bin" || path.extension() == ".raw";
  const bool is_long_enough = size >= 8 || is_one_of(path.extension().string(), ".csv .tsv .txt");
  if (!may_be_text && is_long_enough && is_table_of_numbers(front)) {
    throw InputError(
        where, fmt::format("{} is a text file, and data must be binary", path.string()),
        "Convert it with numpy.loadtxt and numpy.save. If it is binary, name it .bin.");
  }
  if (size % size_of(scalar) != 0) {
    throw InputError(where,
                     fmt::format("{} has {} bytes, which is not a whole number of {}",
                                 path.string(), size, name_of(scalar)),
                     "A raw file holds only the values, in binary, with no header.");
  }
  return {0, size / size_of(scalar)};
}

}  // namespace launchtune

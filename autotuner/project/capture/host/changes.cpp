#include "project/capture/host/changes.h"

#include <algorithm>

#include "base/chunked_file.h"
#include "base/elements.h"
#include "base/tolerance.h"

namespace launchtune {
namespace {

constexpr std::uint64_t kSampledBytes = 8 << 20;
constexpr std::uint64_t kWindowBytes = 4096;

std::uint64_t element_in(std::string_view bytes, std::size_t at, unsigned size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[at], size);
  return bits;
}

/// Calls `take` with values before and after the launch, and returns how many values each call
/// stands for.
template <class Take>
std::uint64_t sample_values(const fs::path& folder, const Region& output, Scalar scalar,
                            Take take) {
  const unsigned size = size_of(scalar);
  const std::uint64_t stride =
      output.range.bytes / kSampledBytes | 1;  // odd, so that it visits every column
  ChunkReader before(folder / output.before);
  ChunkReader after(folder / output.after);
  for (std::uint64_t offset = 0; offset < output.range.bytes; offset += stride * kWindowBytes) {
    const std::string_view old = before.at(offset, kWindowBytes);
    const std::string_view now = after.at(offset, kWindowBytes);
    for (std::size_t at = 0; at + size <= now.size(); at += size)
      take(element_in(old, at, size), element_in(now, at, size));
  }
  return stride;
}

/// An integer may be several narrower values, of which only some are written.
bool merge_bytes(std::uint64_t before, std::uint64_t after, std::uint64_t replayed, unsigned size) {
  for (unsigned shift = 0; shift < 8 * size; shift += 8) {
    const auto same = [&](std::uint64_t a, std::uint64_t b) {
      return ((a ^ b) >> shift & 0xff) == 0;
    };
    if (!same(replayed, after) && !(same(replayed, kPoison) && same(before, after))) return false;
  }
  return true;
}

}  // namespace

Tolerance tolerance_of(const Region& output) {
  if (output.tolerance || !is_floating(output.scalar))
    return output.tolerance.value_or(Tolerance());
  return scaled_tolerance(output.scalar, default_tolerance(output.scalar).relative, output.typical,
                          0);
}

std::uint64_t visible_changes(const fs::path& folder, const Region& output) {
  const Tolerance tolerance = tolerance_of(output);
  std::uint64_t changed = 0;
  const std::uint64_t stride =
      sample_values(folder, output, output.scalar, [&](std::uint64_t old, std::uint64_t now) {
        changed += elements_match(output.scalar, old, now, tolerance, false) ? 0 : 1;
      });
  return std::min(changed * stride, output.count());
}

double typical_magnitude(const fs::path& folder, const Region& output) {
  std::vector<double> changed;
  std::vector<double> unchanged;
  sample_values(folder, output, output.scalar, [&](std::uint64_t old, std::uint64_t now) {
    const double magnitude = std::abs(to_double(output.scalar, now));
    if (std::isnormal(magnitude)) (old != now ? changed : unchanged).push_back(magnitude);
  });
  std::vector<double>& magnitudes = changed.empty() ? unchanged : changed;
  if (magnitudes.empty()) return 1;
  const auto middle = magnitudes.begin() + std::ssize(magnitudes) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return std::pow(10, std::floor(std::log10(*middle)));
}

bool looks_like(Scalar scalar, const fs::path& folder, const Region& output) {
  if (!output.divides_into(size_of(scalar))) return false;
  bool ordinary = true;
  sample_values(folder, output, scalar, [&](std::uint64_t old, std::uint64_t now) {
    const double magnitude = std::abs(to_double(scalar, now));
    ordinary =
        ordinary && (old == now || magnitude == 0 || (magnitude > 1e-30 && magnitude < 1e30));
  });
  return ordinary;
}

bool merge_unwritten(const fs::path& folder, const Region& output, const fs::path& replayed,
                     const fs::path& merged) {
  const Scalar scalar = output.scalar;
  const unsigned size = size_of(scalar);
  const Tolerance tolerance = tolerance_of(output);
  ChunkReader before(folder / output.before);
  ChunkReader after(folder / output.after);
  ChunkReader poisoned(replayed);
  ChunkWriter file(merged);
  bool any_written = false;
  for (std::string piece(after.next()); !piece.empty(); piece = after.next()) {
    const std::string_view old = before.next();
    const std::string_view seen = poisoned.next();
    if (seen.size() != piece.size()) return false;
    for (std::size_t at = 0; at < piece.size(); at += size) {
      const std::uint64_t bits = element_in(seen, at, size);
      const std::uint64_t wanted = element_in(piece, at, size);
      any_written = any_written || !is_poison(scalar, bits);
      if (elements_match(scalar, bits, wanted, tolerance, true)) continue;
      if (is_floating(scalar) && !is_poison(scalar, bits)) return false;
      if (!merge_bytes(element_in(old, at, size), wanted, bits, size)) return false;
      std::memcpy(&piece[at], &bits, size);
    }
    file.append(piece);
  }
  return any_written;
}

}  // namespace launchtune

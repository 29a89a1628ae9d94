#include "plan/compile/fatbin.h"

#include <ar.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <memory>

#include "base/code_target.h"
#include "base/error.h"
#include "base/fatbin_layout.h"
#include "plan/compile/cubin.h"
#include "plan/compile/ptx.h"

namespace launchtune {
namespace {

using Visit = std::function<void(std::string_view)>;

/// Of text that follows an image's header, and that ends in a null.
struct Extent {
  std::uint32_t offset;
  std::uint32_t bytes;

  [[nodiscard]] std::uint64_t end() const { return std::uint64_t{offset} + bytes + 1; }
};

struct ImageHeader {
  static constexpr std::uint16_t kPtxKind = 1;
  static constexpr std::uint16_t kCubinKind = 2;
  /// From `nvcc -concat`: several images that are packed as one. Their headers follow its own.
  static constexpr std::uint16_t kJoinedKind = 0x100;
  static constexpr std::uint64_t kForOneArchitecture = 0x100000;
  static constexpr std::uint64_t kLz4 = 0x2000;
  static constexpr std::uint64_t kZstd = 0x8000;

  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t bytes;
  std::uint32_t packed_bytes;
  std::uint32_t options;  ///< The offset of their Extent, or 0.
  std::uint32_t code_version;
  std::uint32_t architecture;
  Extent name;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_bytes;
};

/// Every distribution's package manager needs these libraries, but few machines have their headers.
template <class Function>
Function* unpacker(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function != nullptr) return reinterpret_cast<Function*>(function);
  throw EnvironmentError(
      fmt::format("the GPU code is compressed, and {} is not installed", library),
      "Install it, or build with nvcc's --no-compress.");
}

std::string unpack(const ImageHeader& header, std::string_view payload) {
  if ((header.flags & (ImageHeader::kLz4 | ImageHeader::kZstd)) == 0) return std::string(payload);
  const std::string_view packed = slice(payload, 0, header.packed_bytes);
  const bool is_zstd = (header.flags & ImageHeader::kZstd) != 0;
  const std::uint64_t largest_ratio = is_zstd ? 32768 : 255;  // that each format can express
  if (header.unpacked_bytes > std::min<std::uint64_t>(INT_MAX, largest_ratio * packed.size()) ||
      packed.size() > INT_MAX)
    throw UnreadableBinary("its GPU code has an invalid size");
  // It is left uninitialised, so that only what is really unpacked takes memory, whatever a damaged
  // header claims.
  const std::size_t room = header.unpacked_bytes;
  const std::unique_ptr<char, decltype(&std::free)> code(static_cast<char*>(std::malloc(room + 1)),
                                                         &std::free);
  if (!code) throw UnreadableBinary("its GPU code claims more memory than there is");
  std::size_t size = 0;
  if (is_zstd) {
    size = unpacker<std::size_t(void*, std::size_t, const void*, std::size_t)>(
        "libzstd.so.1", "ZSTD_decompress")(code.get(), room, packed.data(), packed.size());
  } else {
    size = unpacker<int(const char*, char*, int, int)>("liblz4.so.1", "LZ4_decompress_safe")(
        packed.data(), code.get(), static_cast<int>(packed.size()), static_cast<int>(room));
  }
  if (size != room) throw UnreadableBinary("its compressed GPU code is damaged");
  return {code.get(), size};
}

using VisitImage = std::function<void(const ImageHeader&, std::string_view payload)>;

/// In the table of a joined image, a header gives its image's offset in place of its own size.
void visit_joined(std::string_view table, std::string_view joined, const VisitImage& visit) {
  constexpr std::uint64_t kAlignment = 8;
  std::uint64_t at = kAlignment;  // past their count and their size
  for (auto count = read_at<std::uint32_t>(table, 0); count > 0; --count) {
    const auto header = read_at<ImageHeader>(table, at);
    visit(header, slice(joined, header.header_bytes, header.bytes));
    std::uint64_t bytes = std::max<std::uint64_t>(sizeof header, header.name.end());
    if (header.options != 0)
      bytes = std::max(bytes, read_at<Extent>(table, at + header.options).end());
    at += (bytes + kAlignment - 1) / kAlignment * kAlignment;
  }
}

void visit_images(std::string_view images, const VisitImage& visit) {
  while (!images.empty()) {
    const auto header = read_at<ImageHeader>(images, 0);
    if (header.header_bytes < sizeof header)
      throw UnreadableBinary("its GPU code has an unknown layout");
    const std::string_view payload = slice(images, header.header_bytes, header.bytes);
    if (header.kind == ImageHeader::kJoinedKind) {
      visit_joined(images.substr(sizeof header, header.header_bytes - sizeof header),
                   unpack(header, payload), visit);
    } else {
      visit(header, payload);
    }
    images.remove_prefix(header.header_bytes + header.bytes);
  }
}

/// The linker joins the containers of all object files, with padding between them.
std::vector<std::string_view> containers_in(std::string_view section) {
  std::vector<std::string_view> containers;
  for (std::size_t at = section.find(FatbinHeader::kMagic); at != std::string_view::npos;) {
    const auto header = read_at<FatbinHeader>(section, at);
    containers.push_back(slice(section, at + header.header_bytes, header.bytes));
    at =
        section.find(FatbinHeader::kMagic,
                     at + std::max<std::size_t>(header.header_bytes, sizeof header) + header.bytes);
  }
  return containers;
}

void visit_containers(std::string_view section, const VisitImage& visit) {
  for (const std::string_view container : containers_in(section)) visit_images(container, visit);
}

/// Of each container, those that the driver would choose among.
void visit_cubins(std::string_view section, int architecture, const Visit& visit) {
  const auto target_of = [](const ImageHeader& header) {
    return CodeTarget{static_cast<int>(header.architecture),
                      (header.flags & ImageHeader::kForOneArchitecture) != 0 ? 'a' : '\0'};
  };
  for (const std::string_view container : containers_in(section)) {
    std::vector<CodeTarget> targets;
    visit_images(container, [&](const ImageHeader& header, std::string_view) {
      if (header.kind == ImageHeader::kCubinKind) targets.push_back(target_of(header));
    });
    const std::optional<CodeTarget> best = best_for(targets, architecture);
    visit_images(container, [&](const ImageHeader& header, std::string_view payload) {
      if (header.kind == ImageHeader::kCubinKind && target_of(header) == best)
        visit(unpack(header, payload));
    });
  }
}

void visit_archive(std::string_view archive, int architecture, const Visit& visit) {
  for (std::size_t at = SARMAG; at < archive.size();) {
    const auto header = read_at<ar_hdr>(archive, at);
    std::size_t bytes = 0;
    std::from_chars(std::begin(header.ar_size), std::end(header.ar_size), bytes);
    const std::string_view member = slice(archive, at + sizeof header, bytes);
    if (member.starts_with(ELFMAG)) for_each_cubin(member, architecture, visit);
    at += sizeof header + bytes + bytes % 2;
  }
}

}  // namespace

void for_each_cubin(std::string_view file, int architecture, const Visit& visit) {
  if (file.starts_with(ARMAG)) return visit_archive(file, architecture, visit);
  if (file.starts_with(FatbinHeader::kMagic)) return visit_cubins(file, architecture, visit);
  const Elf elf(file);
  if (elf.file.e_machine != EM_CUDA)
    return visit_cubins(elf.bytes_of(".nv_fatbin"), architecture, visit);
  const std::optional<CodeTarget> target = CodeTarget::parse(architecture_of(elf));
  if (target && target->runs_on(architecture)) visit(file);
}

void for_each_relocatable_cubin(std::string_view object, int architecture, const Visit& visit) {
  visit_cubins(Elf(object).bytes_of("__nv_relfatbin"), architecture, visit);
}

std::vector<std::string> ptx_of_each(std::string_view fatbins, int architecture) {
  std::vector<std::string> texts;
  for (const std::string_view container : containers_in(fatbins)) {
    unsigned newest = 0;
    std::string text;
    visit_images(container, [&](const ImageHeader& header, std::string_view payload) {
      if (header.kind != ImageHeader::kPtxKind || header.architecture <= newest ||
          header.architecture > static_cast<unsigned>(architecture))
        return;
      newest = header.architecture;
      text = unpack(header, payload);
    });
    if (!text.empty()) texts.push_back(text.substr(0, text.find('\0')));
  }
  return texts;
}

std::string ptx_with(std::string_view image, const std::string& symbol, int architecture) {
  std::string best;
  const auto consider = [&](std::string text) {
    text.resize(std::min(text.find('\0'), text.size()));
    if (std::ranges::count(ptx_entries(text), symbol) == 0) return false;
    best = std::move(text);
    return true;
  };
  if (!image.starts_with(FatbinHeader::kMagic)) {
    consider(std::string(image));
    return best;
  }
  unsigned newest = 0;
  visit_containers(image, [&](const ImageHeader& header, std::string_view payload) {
    if (header.kind == ImageHeader::kPtxKind && header.architecture > newest &&
        header.architecture <= static_cast<unsigned>(architecture) &&
        consider(unpack(header, payload)))
      newest = header.architecture;
  });
  return best;
}

}  // namespace launchtune

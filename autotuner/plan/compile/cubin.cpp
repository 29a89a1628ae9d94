#include "plan/compile/cubin.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "plan/compile/names.h"

namespace launchtune {
namespace {

constexpr unsigned char kEntryFlag = 0x10;  // in st_other

// The .nv.info attributes that matter here. NVIDIA does not document them; `cuobjdump -elf` prints
// their names.
enum AttributeId : std::uint8_t {
  kMaxThreads = 0x05,
  kParameterBank = 0x0a,
  kRequiredBlock = 0x10,
  kMinStackSize = 0x12,
  kParameter = 0x17,
  kRegisterLimit = 0x1b,
  kRegisters = 0x2f,
  kCluster = 0x3d,
  kLargeParameter = 0x45,
  kBarriers = 0x4c,
  kBlocksAreClusters = 0x5b,
};

struct Attribute {
  std::uint8_t id;
  std::string_view value;
};

/// A record is a format byte, an id, and 16 bits that are either the value or, in format 4, the
/// value's length.
std::vector<Attribute> attributes_in(std::string_view section) {
  std::vector<Attribute> attributes;
  for (std::size_t at = 0; at < section.size();) {
    const bool sized = read_at<std::uint8_t>(section, at) == 4;
    const std::size_t length = sized ? read_at<std::uint16_t>(section, at + 2) : 0;
    attributes.push_back({read_at<std::uint8_t>(section, at + 1),
                          sized ? slice(section, at + 4, length) : slice(section, at + 2, 2)});
    at += 4 + length;
  }
  return attributes;
}

void read_attribute(const Attribute& attribute, KernelFacts& facts) {
  const auto word = [&](std::size_t index) {
    return read_at<std::uint32_t>(attribute.value, 4 * index);
  };
  if (attribute.id == kParameter || attribute.id == kLargeParameter) {
    const std::size_t ordinal = read_at<std::uint16_t>(attribute.value, 4);
    facts.parameter_sizes.resize(std::max(facts.parameter_sizes.size(), ordinal + 1));
    facts.parameter_sizes[ordinal] = attribute.id == kParameter ? word(2) >> 18 : word(2) & 0xffff;
  } else if (attribute.id == kMaxThreads) {
    facts.max_threads = static_cast<std::int64_t>(std::uint64_t{word(0)} * word(1) * word(2));
  } else if (attribute.id == kRequiredBlock || attribute.id == kCluster) {
    const Dim3 size{word(0), word(1), word(2)};
    if (std::ranges::min(size) < 1 || std::ranges::max(size) > 1024)
      throw UnreadableBinary("a kernel's block or cluster has an invalid size");
    (attribute.id == kCluster ? facts.cluster : facts.required_block) = size;
  } else if (attribute.id == kBlocksAreClusters) {
    facts.grid_counts_clusters = true;
  } else if (attribute.id == kRegisterLimit) {
    facts.register_limit = read_at<std::uint16_t>(attribute.value, 0);
  } else if (attribute.id == kBarriers) {
    facts.barriers = read_at<std::uint8_t>(attribute.value, 0);
  }
}

void hash_relocations(const Elf& cubin, const Elf::Section& section, Hasher& hasher) {
  const bool with_addend = section.header.sh_type == SHT_RELA;
  for (std::size_t at = 0; at < section.bytes.size();
       at += with_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {
    const auto relocation = read_at<Elf64_Rel>(section.bytes, at);
    const std::size_t index = ELF64_R_SYM(relocation.r_info);
    if (index >= cubin.symbols.size()) throw UnreadableBinary("a relocation has no symbol");
    hasher.add(relocation.r_offset)
        .add(ELF64_R_TYPE(relocation.r_info))
        .add(source_name(cubin.symbols[index].name));
    if (with_addend) hasher.add(read_at<Elf64_Rela>(section.bytes, at).r_addend);
  }
}

/// Adds the sections that a launch of this kernel can reach: all code and data but the other
/// kernels' own.
void hash_reachable(const Elf& cubin, const std::string& symbol, Hasher& hasher) {
  const std::vector<std::string> kernels = kernel_symbols(cubin);
  const auto reachable = [&](std::string_view name) {
    if (!name.starts_with(".text.") && !name.starts_with(".nv.constant") &&
        !name.starts_with(".nv.global"))
      return false;
    const std::string_view owner = name.substr(name.rfind('.') + 1);
    return owner == symbol || name == ".nv.global" || name == ".nv.global.init" ||
           std::ranges::find(kernels, owner) == kernels.end();
  };
  for (const Elf::Section& section : cubin.sections) {
    const Elf64_Shdr& header = section.header;
    if (header.sh_type != SHT_REL && header.sh_type != SHT_RELA) {
      if (reachable(section.name)) hasher.add(header.sh_size).add(section.bytes);
    } else if (header.sh_info < cubin.sections.size() &&
               reachable(cubin.sections[header.sh_info].name)) {
      hash_relocations(cubin, section, hasher);
    }
  }
}

/// Version 8 of the format, which CUDA 13 writes, has the number one byte further up.
unsigned architecture_number(const Elf& cubin) {
  return (cubin.file.e_flags >> (cubin.file.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0)) & 0xff;
}

/// From sm_90 on, the section also holds the bytes that the driver reserves for each block.
std::int64_t static_shared_bytes(const Elf& cubin, const std::string& symbol) {
  constexpr std::int64_t kReserved = 1024;
  const auto section =
      std::ranges::find(cubin.sections, ".nv.shared." + symbol, &Elf::Section::name);
  if (section == cubin.sections.end()) return 0;
  if (section->header.sh_size > INT32_MAX)
    throw UnreadableBinary("a kernel's shared memory has an invalid size");
  const auto size = static_cast<std::int64_t>(section->header.sh_size);
  return architecture_number(cubin) >= 90 && size >= kReserved ? size - kReserved : size;
}

}  // namespace

std::string architecture_of(const Elf& cubin) {
  if (cubin.file.e_machine != EM_CUDA) throw UnreadableBinary("its code is not for a GPU");
  return "sm_" + std::to_string(architecture_number(cubin));
}

std::vector<std::string> kernel_symbols(const Elf& cubin) {
  std::vector<std::string> names;
  for (const Elf::Symbol& symbol : cubin.symbols) {
    if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC &&
        (symbol.entry.st_other & kEntryFlag) != 0)
      names.emplace_back(symbol.name);
  }
  return names;
}

KernelFacts kernel_facts(const Elf& cubin, const std::string& symbol) {
  const std::string_view text = cubin.bytes_of(".text." + symbol);
  if (text.empty()) throw UnreadableBinary("the kernel has no machine code");
  KernelFacts facts;
  // CUDA 12 counts barriers in the section's flags, and CUDA 13 in an attribute.
  const Elf64_Shdr& header =
      std::ranges::find(cubin.sections, ".text." + symbol, &Elf::Section::name)->header;
  facts.barriers = static_cast<int>((header.sh_flags >> 20) & 0x1f);
  Hasher image;
  for (const Attribute& attribute : attributes_in(cubin.bytes_of(".nv.info." + symbol))) {
    read_attribute(attribute, facts);
    // The first records the cap itself, and the second a place in the symbol table.
    if (attribute.id != kRegisterLimit && attribute.id != kParameterBank)
      image.add(attribute.id).add(attribute.value);
  }
  for (const Attribute& attribute : attributes_in(cubin.bytes_of(".nv.info"))) {
    if (attribute.id != kMinStackSize && attribute.id != kRegisters) continue;
    const auto index = read_at<std::uint32_t>(attribute.value, 0);
    if (index >= cubin.symbols.size() || cubin.symbols[index].name != symbol) continue;
    const auto value = read_at<std::int32_t>(attribute.value, 4);
    if (attribute.id == kRegisters) {
      facts.registers = value;
    } else {
      facts.stack_bytes =
          std::max(value, 0);  // with recursion the size is unknown, and recorded as -1
    }
  }
  facts.static_shared_bytes = static_shared_bytes(cubin, symbol);
  hash_reachable(cubin, symbol, image);
  facts.image_hash = image.finish();
  facts.instructions_hash = Hasher().add(text).finish();
  Hasher own;
  own.add(text).add(cubin.bytes_of(".nv.constant2." + symbol));
  facts.kernel_hash = own.add(facts.registers)
                          .add(facts.static_shared_bytes)
                          .add(facts.max_threads.value_or(0))
                          .finish();
  return facts;
}

std::string code_hash_of(const KernelFacts& facts, int registers, std::int64_t shared_bytes) {
  return Hasher().add(facts.image_hash).add(registers).add(shared_bytes).finish();
}

std::vector<std::string> undefined_symbols(const Elf& cubin) {
  std::vector<std::string> names;
  for (const Elf::Symbol& symbol : cubin.symbols) {
    if (symbol.entry.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.entry.st_info) == STB_GLOBAL)
      names.emplace_back(symbol.name);
  }
  return names;
}

bool uses_textures(const Elf& cubin, const std::string& symbol) {
  // From sm_70 on, an instruction has 16 bytes, and its lowest nine bits name the operation. NVIDIA
  // does not document them. A test holds these two ranges, from TEX to TXQ and from SULD to SURED,
  // against the compiler.
  const std::string_view text = cubin.bytes_of(".text." + symbol);
  for (std::size_t at = 0; at < text.size(); at += 16) {
    const unsigned operation = read_at<std::uint16_t>(text, at) & 0x1ffU;
    if ((operation >= 0x160 && operation <= 0x170) || (operation >= 0x198 && operation <= 0x1a0))
      return true;
  }
  return false;
}

std::vector<Variable> variables(const Elf& cubin) {
  std::vector<Variable> found;
  for (const Elf::Symbol& symbol : cubin.symbols) {
    const Elf64_Sym& entry = symbol.entry;
    if (ELF64_ST_TYPE(entry.st_info) != STT_OBJECT || entry.st_shndx >= cubin.sections.size())
      continue;
    const Elf::Section& section = cubin.sections[entry.st_shndx];
    const bool constant = section.name == ".nv.constant3";
    if ((!constant && !section.name.starts_with(".nv.global")) || is_library_symbol(symbol.name))
      continue;
    const bool all_zero =
        section.bytes.empty() ||
        slice(section.bytes, entry.st_value, entry.st_size).find_first_not_of('\0') ==
            std::string_view::npos;
    found.push_back(
        {std::string(symbol.name), source_name(symbol.name), entry.st_size, constant, all_zero});
  }
  return found;
}

}  // namespace launchtune

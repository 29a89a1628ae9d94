#include "plan/compile/elf.h"

#include <algorithm>

namespace launchtune {
namespace {

std::string_view string_at(const std::vector<Elf::Section>& sections, std::size_t table,
                           std::uint64_t offset) {
  if (table >= sections.size() || offset >= sections[table].bytes.size())
    throw UnreadableBinary("a name lies outside its table");
  const std::string_view rest = sections[table].bytes.substr(offset);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw UnreadableBinary("it is cut short");
  return bytes.substr(offset, size);
}

Elf::Elf(std::string_view image) : file(read_at<Elf64_Ehdr>(image, 0)) {
  if (!image.starts_with(ELFMAG) || file.e_ident[EI_CLASS] != ELFCLASS64)
    throw UnreadableBinary("it is not a 64-bit ELF file");
  for (std::size_t i = 0; i < file.e_shnum; ++i) {
    const auto header = read_at<Elf64_Shdr>(image, file.e_shoff + i * file.e_shentsize);
    // NVIDIA's own section types may reserve space as SHT_NOBITS does, so they can seem to lie
    // outside the file.
    const bool outside =
        header.sh_offset > image.size() || header.sh_size > image.size() - header.sh_offset;
    const bool empty = header.sh_type == SHT_NOBITS || (header.sh_type >= SHT_LOPROC && outside);
    sections.push_back(
        {{}, empty ? std::string_view() : slice(image, header.sh_offset, header.sh_size), header});
  }
  for (Section& section : sections) {
    section.name = string_at(sections, file.e_shstrndx, section.header.sh_name);
    if (section.header.sh_type != SHT_SYMTAB) continue;
    for (std::size_t at = 0; at < section.bytes.size(); at += sizeof(Elf64_Sym)) {
      const auto entry = read_at<Elf64_Sym>(section.bytes, at);
      symbols.push_back({string_at(sections, section.header.sh_link, entry.st_name), entry});
    }
  }
}

std::string_view Elf::bytes_of(std::string_view section_name) const {
  const auto found = std::ranges::find(sections, section_name, &Section::name);
  return found == sections.end() ? std::string_view() : found->bytes;
}

}  // namespace launchtune

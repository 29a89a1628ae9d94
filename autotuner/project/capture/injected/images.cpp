#include "project/capture/injected/images.h"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>
#include <fstream>
#include <iterator>

#include "base/fatbin_layout.h"

namespace launchtune {
namespace {

bool begins_with(const void* code, std::string_view magic) {
  return std::strncmp(static_cast<const char*>(code), magic.data(), magic.size()) == 0;
}

}  // namespace

std::string bytes_of_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

bool Images::loads_from_memory(CUpti_CallbackId call) {
  return call == CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData ||
         call == CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData ||
         call == CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx ||
         call == CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary;
}

std::string_view Images::bytes_at(const void* code) {
  if (begins_with(code, FatbinWrapper::kMagic))
    return bytes_at(static_cast<const FatbinWrapper*>(code)->fatbin);
  if (begins_with(code, ELFMAG)) return {};
  const auto* text = static_cast<const char*>(code);
  FatbinHeader header{};
  if (begins_with(code, FatbinHeader::kMagic)) std::memcpy(&header, code, sizeof header);
  return {text, header.bytes > 0 ? header.header_bytes + header.bytes : std::strlen(text)};
}

Images::Image Images::image_at(const void* code) {
  const std::string_view bytes = bytes_at(code);
  Dl_info file{};
  Image image = dladdr(bytes.data(), &file) != 0 ? Image{.in_program = bytes}
                                                 : Image{.copy = std::string(bytes)};
  if (!begins_with(code, FatbinWrapper::kMagic)) return image;
  const auto& wrapper = *static_cast<const FatbinWrapper*>(code);
  for (const auto* object = wrapper.objects;
       wrapper.version == 2 && object != nullptr && *object != nullptr; ++object)
    image.objects.push_back(image_at(*object).in_program);
  return image;
}

void Images::note(CUpti_CallbackId call, const void* parameters) {
  const std::scoped_lock lock(mutex_);
  const auto* given = static_cast<const HandleCall*>(parameters);
  if (loads_from_memory(call)) images_[*given->made] = image_at(given->from);
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadFromFile:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoad:
      images_[*given->made] = {.path = static_cast<const char*>(given->from)};
      return;
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryGetKernel:
      libraries_[as<cuLibraryGetKernel_params>(parameters).name] = given->from;
      [[fallthrough]];
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryGetModule:
    case CUPTI_DRIVER_TRACE_CBID_cuKernelGetFunction:
      owners_[*given->made] = given->from;
      return;
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryUnload:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleUnload: {
      const void* handle = *static_cast<const void* const*>(parameters);
      images_.erase(handle);
      std::erase_if(owners_, [&](const auto& each) { return each.second == handle; });
      return;
    }
    default:
      return;
  }
}

Images::Code Images::behind(const std::vector<const void*>& handles, const std::string& symbol) {
  constexpr int kMostSteps = 2;  // from a function to its kernel, and on to its library
  const std::scoped_lock lock(mutex_);
  std::vector<const void*> leads = handles;
  if (libraries_.contains(symbol)) leads.push_back(libraries_[symbol]);
  for (const void* handle : leads) {
    for (int step = 0; step < kMostSteps && !images_.contains(handle) && owners_.contains(handle);
         ++step)
      handle = owners_[handle];
    if (!images_.contains(handle)) continue;
    const Image& image = images_[handle];
    Code code{image.copy + std::string(image.in_program) + bytes_of_file(image.path)};
    for (const std::string_view object : image.objects) code.objects += object;
    return code;
  }
  return {};
}

}  // namespace launchtune

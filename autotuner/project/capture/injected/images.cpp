#include "project/capture/injected/images.h"

#include <dlfcn.h>
#include <elf.h>

#include <cstring>
#include <fstream>
#include <iterator>

#include "base/fatbin_layout.h"

namespace launchtune {
namespace {

/// How the parameters of every call that makes a handle begin.
struct Making {
  const void* const* made;
  const void* from;
};

}  // namespace

Images::Image Images::image_at(const void* code) {
  const auto begins = [&](std::string_view magic) {
    return std::strncmp(static_cast<const char*>(code), magic.data(), magic.size()) == 0;
  };
  if (begins(FatbinWrapper::kMagic)) {
    const auto& wrapper = *static_cast<const FatbinWrapper*>(code);
    Image image = image_at(wrapper.fatbin);
    for (const auto* object = wrapper.objects;
         wrapper.version == 2 && object != nullptr && *object != nullptr; ++object)
      image.objects.push_back(image_at(*object).in_program);
    return image;
  }
  if (begins(ELFMAG)) return {};
  const auto* text = static_cast<const char*>(code);
  FatbinHeader header{};
  if (begins(FatbinHeader::kMagic)) std::memcpy(&header, code, sizeof header);
  const std::string_view bytes(
      text, header.bytes > 0 ? header.header_bytes + header.bytes : std::strlen(text));
  if (Dl_info file; dladdr(code, &file) != 0) return {.in_program = bytes};
  return {.copy = std::string(bytes)};
}

void Images::note(CUpti_CallbackId call, const void* parameters) {
  const std::scoped_lock lock(mutex_);
  const auto* given = static_cast<const Making*>(parameters);
  switch (call) {
    case CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadData:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadData:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadDataEx:
    case CUPTI_DRIVER_TRACE_CBID_cuModuleLoadFatBinary:
      images_[*given->made] = image_at(given->from);
      return;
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
    std::ifstream file(image.path, std::ios::binary);
    Code code{image.copy + std::string(image.in_program) +
              std::string(std::istreambuf_iterator<char>(file), {})};
    for (const std::string_view object : image.objects) code.objects += object;
    return code;
  }
  return {};
}

}  // namespace launchtune

#include "project/capture/injected/requests.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <system_error>

namespace launchtune {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

constexpr std::uint64_t kPieceBytes = 4 << 20;

Place locate(CUdeviceptr address) {
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 3> values{&type, &managed, &ordinal};
  cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(), address);
  if (managed != 0) return {Place::Kind::managed};
  if (type == CU_MEMORYTYPE_HOST) return {Place::Kind::host};
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  if (type != CU_MEMORYTYPE_DEVICE || cuMemGetAddressRange(&base, &bytes, address) != CUDA_SUCCESS)
    return {};
  CUdevice own = 0;
  need(cuCtxGetDevice(&own), "asking for the GPU");
  return {ordinal == own ? Place::Kind::device : Place::Kind::other_device, {base, bytes}};
}

void fail_unless(bool fine, const char* verb, const std::string& path) {
  if (!fine)
    throw std::system_error(errno, std::generic_category(),
                            std::string("cannot ") + verb + " " + path);
}

/// Calls `take` with each piece of the range, for as long as it returns true.
template <class Take>
bool read_device(AddressRange range, Take take) {
  std::string piece;
  for (std::uint64_t done = 0; done < range.bytes; done += piece.size()) {
    piece.resize(std::min(range.bytes - done, kPieceBytes));
    need(cuMemcpyDtoH(piece.data(), range.address + done, piece.size()),
         "reading the program's memory");
    if (!take(piece)) return false;
  }
  return true;
}

void save(AddressRange range, const std::string& path) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  errno = EFBIG;
  fail_unless(range.bytes <= limit.rlim_cur, "write", path);  // passing it would kill the program
  const File file(std::fopen(path.c_str(), "we"), std::fclose);
  const auto write = [&](const std::string& piece) {
    return std::fwrite(piece.data(), piece.size(), 1, file.get()) == 1;
  };
  fail_unless(file && read_device(range, write) && std::fflush(file.get()) == 0, "write", path);
}

bool differs(AddressRange range, const std::string& path) {
  const File file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string stored;
  return !read_device(range, [&](const std::string& piece) {
    stored.resize(piece.size());
    fail_unless(file && std::fread(stored.data(), stored.size(), 1, file.get()) == 1, "read", path);
    return stored == piece;
  });
}

nlohmann::json answer(const nlohmann::json& request, CUmodule module, TextureObjects& textures) {
  if (request[0] == "locate") return locate(request[1]);
  if (request[0] == "textures") return textures.describe();
  if (request[0] == "variable") {
    CUdeviceptr address = 0;
    cuModuleGetGlobal(&address, nullptr, module, request[1].get<std::string>().c_str());
    return address;
  }
  if (request[0] == "differs") return differs(request[1], request[2]);
  save(request[1], request[2]);
  return nullptr;
}

}  // namespace

bool serve_requests(Link& link, CUmodule module, TextureObjects& textures) {
  for (;;) {
    const nlohmann::json request = link.receive();
    if (request[0] == "go") return request[1];
    try {
      link.send("reply", answer(request, module, textures));
    } catch (const std::runtime_error& error) {
      link.send("failed", error.what());
    }
  }
}

}  // namespace launchtune

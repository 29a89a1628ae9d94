#include "gpu/worker/textures.h"

#include <fmt/core.h>

#include "gpu/protocol/texture_calls.h"

namespace launchtune {
namespace {

CUarray_format format_of(const Texture& texture) {
  return std::ranges::find(kTexelFormats, texture.scalar,
                           [](const auto& each) { return each.first; })
      ->second;
}

CUDA_TEXTURE_DESC sampling_of(const Texture& texture) {
  CUDA_TEXTURE_DESC sampling{};
  std::ranges::transform(texture.address_modes, std::begin(sampling.addressMode),
                         [](unsigned mode) { return static_cast<CUaddress_mode>(mode); });
  sampling.filterMode = texture.interpolates ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
  sampling.flags = texture.flags;
  std::ranges::copy(texture.border, std::begin(sampling.borderColor));
  return sampling;
}

}  // namespace

// The driver numbers the objects as it makes them, so each is made again until its number comes.
Textures::Textures(const BufferSet& buffer_set, const Buffers& buffers, CUstream stream)
    : buffers_(buffers), stream_(stream) {
  std::vector<BoundTexture> wanted = buffer_set.textures;
  std::ranges::sort(wanted, {}, [](const BoundTexture& each) { return each.texture.handle; });
  for (const BoundTexture& bound : wanted) {
    const CUDA_RESOURCE_DESC resource = resource_of(bound);
    std::uint64_t handle = 0;
    while (handle < bound.texture.handle) handle = create(bound.texture, resource);
    if (handle != bound.texture.handle) {
      throw DeviceLost(fmt::format("the driver gave a texture the handle {}, and not {}", handle,
                                   bound.texture.handle),
                       false);
    }
  }
}

CUDA_RESOURCE_DESC Textures::resource_of(const BoundTexture& bound) {
  const Texture& texture = bound.texture;
  const CUdeviceptr address = buffers_.all().at(bound.buffer).address + bound.offset;
  CUDA_RESOURCE_DESC resource{};
  if (texture.layout == Texture::Layout::array) {
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array_of(bound);
  } else if (texture.layout == Texture::Layout::pitched) {
    resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D = {address,
                            format_of(texture),
                            texture.channels,
                            static_cast<std::size_t>(texture.size[0]),
                            static_cast<std::size_t>(texture.size[1]),
                            texture.pitch};
  } else {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    resource.res.linear = {address, format_of(texture), texture.channels, texture.bytes()};
  }
  return resource;
}

CUarray Textures::array_of(const BoundTexture& bound) {
  const Texture& texture = bound.texture;
  Array& array = arrays_.try_emplace({bound.buffer, bound.offset}, Array{bound}).first->second;
  array.has_surface = array.has_surface || texture.is_surface;
  if (array.handle.get() != nullptr) return array.handle.get();
  const auto side = [&](std::size_t axis) {
    return static_cast<std::size_t>(texture.size.at(axis));
  };
  const CUDA_ARRAY3D_DESCRIPTOR shape{
      side(0), side(1), side(2), format_of(texture), texture.channels, texture.array_flags};
  require_room(cuArray3DCreate(array.handle.receive(), &shape), texture.bytes());
  return array.handle.get();
}

std::uint64_t Textures::create(const Texture& texture, const CUDA_RESOURCE_DESC& resource) {
  if (texture.is_surface) {
    require(cuSurfObjectCreate(surfaces_.emplace_back().receive(), &resource), "making a surface");
    return surfaces_.back().get();
  }
  const CUDA_TEXTURE_DESC sampling = sampling_of(texture);
  require(cuTexObjectCreate(textures_.emplace_back().receive(), &resource, &sampling, nullptr),
          "making a texture");
  return textures_.back().get();
}

void Textures::copy(const Array& array, bool to_array) const {
  const BoundTexture& bound = array.first_use;
  const CUDA_MEMCPY3D copy =
      array_copy(bound.texture, array.handle.get(),
                 buffers_.all()[bound.buffer].address + bound.offset, to_array);
  require(cuMemcpy3DAsync(&copy, stream_), "copying a texture's array");
}

void Textures::load_arrays() const {
  for (const auto& [place, array] : arrays_) copy(array, true);
}

void Textures::restore_arrays() const {
  for (const auto& [place, array] : arrays_) {
    if (buffers_.all()[place.first].plan.access == Access::read_write) copy(array, true);
  }
}

void Textures::store_arrays() const {
  for (const auto& [place, array] : arrays_) {
    if (array.has_surface) copy(array, false);
  }
}

}  // namespace launchtune

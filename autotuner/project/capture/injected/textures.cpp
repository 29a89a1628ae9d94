#include "project/capture/injected/textures.h"

#include "gpu/protocol/texture_calls.h"

namespace launchtune {
namespace {

void set_texel(CUarray_format format, unsigned channels, SeenTexture& seen) {
  const auto* known =
      std::ranges::find(kTexelFormats, format, [](const auto& each) { return each.second; });
  if (known == kTexelFormats.end()) {
    seen.obstacle = "a compressed or packed format";
    return;
  }
  seen.texture.scalar = known->first;
  seen.texture.channels = channels;
}

void describe_sampling(Texture& texture) {
  CUDA_TEXTURE_DESC sampling{};
  need(cuTexObjectGetTextureDesc(&sampling, texture.handle), "asking about a texture");
  std::ranges::copy(sampling.addressMode, texture.address_modes.begin());
  texture.interpolates = sampling.filterMode == CU_TR_FILTER_MODE_LINEAR;
  texture.flags = sampling.flags;
  std::ranges::copy(sampling.borderColor, texture.border.begin());
}

}  // namespace

void TextureObjects::note(CUpti_CallbackId call, const void* parameters, CUcontext context) {
  const std::scoped_lock lock(mutex_);
  if (call == CUPTI_DRIVER_TRACE_CBID_cuTexObjectCreate) {
    const auto& given = as<cuTexObjectCreate_params>(parameters);
    objects_[{*given.pTexObject, false}] = {context, given.pResViewDesc != nullptr};
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuSurfObjectCreate) {
    objects_[{*as<cuSurfObjectCreate_params>(parameters).pSurfObject, true}] = {context};
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuTexObjectDestroy) {
    objects_.erase({as<cuTexObjectDestroy_params>(parameters).texObject, false});
  } else if (call == CUPTI_DRIVER_TRACE_CBID_cuSurfObjectDestroy) {
    objects_.erase({as<cuSurfObjectDestroy_params>(parameters).surfObject, true});
  }
}

void TextureObjects::describe_resource(const CUDA_RESOURCE_DESC& resource, SeenTexture& seen) {
  Texture& texture = seen.texture;
  const auto side = [](std::size_t texels) { return static_cast<std::int64_t>(texels); };
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& linear = resource.res.linear;
    set_texel(linear.format, linear.numChannels, seen);
    texture.size[0] = side(linear.sizeInBytes / texture.channels / size_of(texture.scalar));
    seen.address = linear.devPtr;
  } else if (resource.resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& pitched = resource.res.pitch2D;
    set_texel(pitched.format, pitched.numChannels, seen);
    texture.layout = Texture::Layout::pitched;
    texture.size = {side(pitched.width), side(pitched.height), 0};
    texture.pitch = pitched.pitchInBytes;
    seen.address = pitched.devPtr;
  } else if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    CUarray array = resource.res.array.hArray;
    CUDA_ARRAY3D_DESCRIPTOR shape{.Format = CU_AD_FORMAT_FLOAT};
    if (cuArray3DGetDescriptor(&shape, array) != CUDA_SUCCESS)
      seen.obstacle = "an array that has been freed";
    if (seen.obstacle.empty()) set_texel(shape.Format, shape.NumChannels, seen);
    if (!seen.obstacle.empty()) return;
    texture.layout = Texture::Layout::array;
    texture.size = {side(shape.Width), side(shape.Height), side(shape.Depth)};
    texture.array_flags = shape.Flags;
    CUdeviceptr& rows = copies_[array];
    if (rows == 0) need(cuMemAlloc(&rows, texture.bytes()), "copying a texture's array");
    const CUDA_MEMCPY3D copy = array_copy(texture, array, rows, false);
    need(cuMemcpy3D(&copy), "copying a texture's array");
    seen.address = rows;
  } else {
    seen.obstacle = "mipmaps";
  }
}

std::vector<SeenTexture> TextureObjects::describe() {
  const std::scoped_lock lock(mutex_);
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  std::vector<SeenTexture> all;
  for (const auto& [key, object] : objects_) {
    const auto [handle, is_surface] = key;
    CUDA_RESOURCE_DESC resource{};
    const auto ask = is_surface ? cuSurfObjectGetResourceDesc : cuTexObjectGetResourceDesc;
    if (object.context != context || ask(&resource, handle) != CUDA_SUCCESS) continue;
    SeenTexture& seen = all.emplace_back(SeenTexture{{handle, is_surface}});
    if (object.has_view) {
      seen.obstacle = "a resource view";
      continue;
    }
    describe_resource(resource, seen);
    if (!is_surface) describe_sampling(seen.texture);
  }
  return all;
}

void TextureObjects::free_copies() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [array, rows] : std::exchange(copies_, {})) cuMemFree(rows);
}

}  // namespace launchtune

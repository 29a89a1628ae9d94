#pragma once

#include <map>

#include "gpu/worker/buffers.h"

namespace launchtune {

/// A buffer set's texture and surface objects. Each has the very handle that the config gives it,
/// so that a handle stays valid wherever it is stored.
class Textures {
 public:
  /// Throws DeviceLost if a handle is not to be had in this context.
  Textures(const BufferSet& buffer_set, const Buffers& buffers, CUstream stream);

  /// Copies each array from its buffer.
  void load_arrays() const;
  /// The same for those that a launch both reads and writes.
  void restore_arrays() const;
  /// Copies each array that a launch can write to its buffer.
  void store_arrays() const;

 private:
  struct Array {
    BoundTexture first_use;
    Owner<CUarray, cuArrayDestroy> handle;
    bool has_surface = false;
  };

  CUDA_RESOURCE_DESC resource_of(const BoundTexture& bound);
  CUarray array_of(const BoundTexture& bound);
  std::uint64_t create(const Texture& texture, const CUDA_RESOURCE_DESC& resource);
  void copy(const Array& array, bool to_array) const;

  const Buffers& buffers_;
  CUstream stream_;
  std::map<std::pair<std::size_t, std::uint64_t>, Array> arrays_;  ///< By buffer and offset.
  std::vector<Owner<CUtexObject, cuTexObjectDestroy>> textures_;
  std::vector<Owner<CUsurfObject, cuSurfObjectDestroy>> surfaces_;
};

}  // namespace launchtune

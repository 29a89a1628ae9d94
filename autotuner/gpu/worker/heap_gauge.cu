// It is apart from the other helper kernels, since a module that calls malloc needs a heap.

#include <cstdlib>

/// Counts the pieces of this size that the heap still has room for, and frees them again.
extern "C" __global__ void count_free_pieces(unsigned long long bytes, unsigned long long* pieces) {
  void* last = nullptr;
  *pieces = 0;
  while (void* piece = malloc(bytes)) {
    *static_cast<void**>(piece) = last;
    last = piece;
    ++*pieces;
  }
  while (last != nullptr) {
    void* earlier = *static_cast<void**>(last);
    free(last);
    last = earlier;
  }
}

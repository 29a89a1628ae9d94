#include "common.cuh"

namespace shapes {

template <class T>
__global__ void square(T* out, const T* in, int n) {
  const int i = thread_number();
  if (i < n) out[i] = in[i] * in[i];
}

}  // namespace shapes

void square_in_library(float* out, const float* in, int n) {
  shapes::square<<<(n + 127) / 128, 128>>>(out, in, n);
}

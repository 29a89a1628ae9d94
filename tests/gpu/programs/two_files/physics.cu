__constant__ float stiffness = 0.75f;

__device__ float force(float stretch) { return stiffness * stretch / (1 + stretch * stretch); }

__global__ void saxpy(float a, const float *x, float *y, int count) {
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) {
        y[index] += a * x[index];
    }
}

// Takes host memory, and returns a cudaError_t.
extern "C" int saxpy_on_gpu(float a, const float *x, float *y, int count) {
    size_t size = count * sizeof(float);
    float *both;
    cudaError_t status = cudaMalloc(&both, 2 * size);
    if (status != cudaSuccess) {
        return status;
    }
    cudaMemcpy(both, x, size, cudaMemcpyHostToDevice);
    cudaMemcpy(both + count, y, size, cudaMemcpyHostToDevice);
    saxpy<<<(count + 255) / 256, 256>>>(a, both, both + count, count);
    status = cudaGetLastError();
    if (status == cudaSuccess) {
        status = cudaMemcpy(y, both + count, size, cudaMemcpyDeviceToHost);
    }
    cudaFree(both);
    return status;
}

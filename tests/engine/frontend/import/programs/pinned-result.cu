// expect: consistent; res = x^T*y
const int N = 8;
float *x, *y; float *res;
cudaMallocHost(&res, sizeof(float));
cudaMalloc(&x, N*sizeof(float)); cudaMalloc(&y, N*sizeof(float));
init<<<1,N>>>(x); init<<<1,N>>>(y);
cublasSdot(h, N, x, 1, y, 1, res);

// expect: consistent; dC = dA*dB
Eigen::MatrixXf A = Eigen::MatrixXf::Random(4, 3), B(3, 5), C(4, 5);
float *dA, *dB, *dC;
cudaMalloc(&dA, A.size() * sizeof(float));
cudaMalloc(&dB, B.rows() * B.cols() * sizeof(float));
cudaMalloc(&dC, C.size() * sizeof(float));
cudaMemcpy(dA, A.data(), A.size() * sizeof(float), cudaMemcpyHostToDevice);
cudaMemcpy(dB, B.data(), B.size() * sizeof(float), cudaMemcpyHostToDevice);
float al = 1, be = 0;
cublasSgemm(h, CUBLAS_OP_N, CUBLAS_OP_N, A.rows(), B.cols(), A.cols(), &al, dA, A.rows(), dB, B.rows(), &be, dC, C.rows());

// expect: consistent; turned = plain^T
const int rows = 3, cols = 5;
thrust::device_vector<float> plain(rows * cols), turned(cols * rows);
for (int r = 0; r < rows; r++)
  for (int c = 0; c < cols; c++) plain[r * cols + c] = 10 * r + c;
float one = 1, zero = 0;
cublasSgeam(h, CUBLAS_OP_T, CUBLAS_OP_N, rows, cols, &one, thrust::raw_pointer_cast(plain.data()), cols, &zero,
            nullptr, rows, thrust::raw_pointer_cast(turned.data()), rows);

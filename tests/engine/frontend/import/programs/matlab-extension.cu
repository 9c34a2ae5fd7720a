// expect: undefined leading-dimension; gC = gA*gB
void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[]) {
  int m = mxGetM(prhs[0]), k = mxGetN(prhs[0]), n = mxGetN(prhs[1]);
  float *A = (float*)mxGetData(prhs[0]), *B = (float*)mxGetData(prhs[1]);
  float *gA, *gB, *gC;
  cublasAlloc(m*k, sizeof(float), (void**)&gA);
  cublasAlloc(k*n, sizeof(float), (void**)&gB);
  cublasAlloc(m*n, sizeof(float), (void**)&gC);
  cublasSetMatrix(m, k, sizeof(float), A, m, (void*)gA, m);
  cublasSetMatrix(k, n, sizeof(float), B, k, (void*)gB, k);
  (void) cublasSgemm('N','N',m,n,k,1,gA,m,gB,n,0,gC,m);
}

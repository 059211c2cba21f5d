NVCC = nvcc
CUDA = /usr/local/cuda

all: by-nvcc by-gcc

by-nvcc: main.o libfill.a
	$(NVCC) -arch=sm_90 $^ -o $@
by-gcc: main.o fill.o
	$(CXX) $^ -L$(CUDA)/lib64 -lcudart -Wl,-rpath,$(CUDA)/lib64 -o $@
libfill.a: fill.o
	$(NVCC) -lib $^ -o $@
%.o: %.cu
	$(NVCC) -O2 -gencode arch=compute_90,code=sm_90 -Xcompiler -Wall,-fPIC -MMD -c $<
%.o: %.cpp
	$(NVCC) -c $<

-include fill.d

test_programs(sampling_programs SOURCES programs/studies/sampled.cu programs/studies/captured.cu
  FLAGS -arch=sm_90 -w)

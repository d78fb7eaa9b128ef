# The same programs as other people would build them.
test_programs(debug_programs SOURCES programs/ptx/control.cu programs/ptx/spaces.cu SUFFIX _debug
              FLAGS -arch=sm_90 -G ${flags})
test_programs(lined_programs SOURCES programs/ptx/faults.cu SUFFIX _lineinfo FLAGS -arch=sm_90 -lineinfo ${flags})
test_programs(default_programs SOURCES programs/api/report.cu SUFFIX _default
              FLAGS --compress-mode=speed --default-stream per-thread)
test_programs(programs_without_ptx SOURCES programs/api/report.cu SUFFIX _no_ptx
              FLAGS -gencode arch=compute_90,code=sm_90)
test_programs(programs_with_rpath SOURCES programs/api/report.cu SUFFIX _rpath
              FLAGS -arch=sm_90 -Xlinker --disable-new-dtags,-rpath,${CUDAToolkit_LIBRARY_DIR})

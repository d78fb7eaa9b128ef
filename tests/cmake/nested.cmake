# Kernels that launch kernels.
file(GLOB programs CONFIGURE_DEPENDS programs/nested/*.cu)
test_programs(nested_programs SOURCES ${programs} FLAGS -arch=sm_90 -rdc=true -w)
test_programs(nested_debug_programs SOURCES programs/nested/family_tree.cu SUFFIX _debug
              FLAGS -arch=sm_90 -rdc=true -G --default-stream per-thread)
test_programs(nested_costs SOURCES ../calibrate/nested.cu SUFFIX _test FLAGS -arch=sm_90 -rdc=true)

# Kernels that launch kernels.
file(GLOB programs CONFIGURE_DEPENDS programs/nested/*.cu)
test_programs(nested_programs SOURCES ${programs} FLAGS -arch=sm_90 -rdc=true -w)

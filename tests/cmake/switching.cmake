test_programs(study_programs SOURCES programs/studies/rereads.cu ../examples/plugins/cases.cu FLAGS -arch=sm_75)

# What the test of the first study needs to add one file to the simulator without building it again.
set(core_objects "$<JOIN:$<FILTER:$<TARGET_OBJECTS:warpsim_core>,EXCLUDE,gch$>, >")
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/programs/with_policies.mk" CONTENT "\
all:
\t${CMAKE_CXX_COMPILER} -std=c++20 -O1 -Wall -Wextra -Werror -fPIC -shared -I'${PROJECT_SOURCE_DIR}/src' \\
\t  src/timing/policies/*.cpp ${core_objects} -o lib/new.so -Wl,-soname,libwarpsim.so \\
\t  -Wl,--version-script='${PROJECT_SOURCE_DIR}/src/exports.map' \\
\t  $$(ldd lib/libwarpsim.so | awk '/=>/ { print $$3 }')
\tmv lib/new.so lib/libwarpsim.so
demo: all
")

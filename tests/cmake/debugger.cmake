# With -G from both of nvcc's compilers, whose DWARF differs, and with nothing.
set(debuggee programs/debugger/debuggee.cu)
test_programs(debuggee_debug SOURCES ${debuggee} SUFFIX _debug FLAGS -arch=sm_90 -G -w)
test_programs(debuggee_blackwell SOURCES ${debuggee} SUFFIX _blackwell FLAGS -arch=sm_120 -G -w)
test_programs(debuggee_plain SOURCES ${debuggee} FLAGS -arch=sm_90 -w)

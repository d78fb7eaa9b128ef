# With source lines, for the sanitizer and the report to name.
set(explained histogram scan transpose vector_add)
list(TRANSFORM explained REPLACE "(.+)" "../bench/workloads/\\1.cu")
test_programs(explained_programs SOURCES ${explained} programs/insight/planted.cu SUFFIX _lineinfo
              FLAGS -arch=sm_90 -lineinfo)
test_programs(race_programs SOURCES programs/insight/planted_races.cu SUFFIX _lineinfo
              FLAGS -arch=sm_90 -lineinfo -g)
test_programs(race_debug_programs SOURCES programs/insight/planted_races.cu SUFFIX _debug FLAGS -arch=sm_90 -G)
test_programs(cause_programs SOURCES programs/insight/planted_causes.cu SUFFIX _lineinfo
              FLAGS -arch=sm_90 -lineinfo)

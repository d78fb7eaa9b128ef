test_programs(study_programs SOURCES programs/studies/rereads.cu ../examples/plugins/cases.cu FLAGS -arch=sm_75)
test_programs(overlap_program SOURCES ../calibrate/overlap.cu SUFFIX _test FLAGS -arch=sm_90)
test_programs(hints_program SOURCES ../calibrate/hints.cu SUFFIX _test FLAGS -arch=sm_90)

add_library(spare_pipe MODULE spare_pipe.cpp)
target_compile_options(spare_pipe PRIVATE -fno-sanitize=all) # the sanitizer itself calls it
set_target_properties(spare_pipe PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

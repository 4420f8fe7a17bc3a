# Libraries that tests preload into a server.
foreach(name IN ITEMS plain_file_system spare_pipe)
  add_library(${name} MODULE ${name}.cpp)
  target_compile_options(${name} PRIVATE -fno-sanitize=all) # the sanitizer itself may call it
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

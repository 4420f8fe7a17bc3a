# Each <name>_fuzzer.cpp is a program, linked with the modules whose headers it includes. With
# "fuzzer-no-link" among the sanitizers it is a libFuzzer target; in any other build it only replays
# files. Either way, corpus/<name>/ (seeds and past findings) is replayed as a test.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.cpp)
add_library(fuzz_replay OBJECT EXCLUDE_FROM_ALL replay_main.cpp)

foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM target)
  string(REGEX REPLACE "_fuzzer$" "" name ${target})
  file(STRINGS ${source} modules REGEX "^#include \"cardis/")
  list(TRANSFORM modules REPLACE "^#include \"cardis/([a-z_]+)/.*" "cardis_\\1")

  add_executable(${target} ${source})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE ${modules})
  if(CARDIS_SANITIZE MATCHES "fuzzer-no-link")
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${target} PRIVATE fuzz_replay)
  endif()
  add_test(NAME ${target} COMMAND ${target} -runs=0 ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
endforeach()

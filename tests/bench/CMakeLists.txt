add_executable(cardis-load load/main.cpp load/request_template.cpp load/traffic.cpp)
target_link_libraries(cardis-load PRIVATE cardis_base)

add_executable(cardis-accuracy accuracy/main.cpp)
target_link_libraries(cardis-accuracy PRIVATE cardis_types)

add_executable(cardis-counter-accuracy accuracy/counters.cpp)
target_include_directories(cardis-counter-accuracy PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(cardis-counter-accuracy PRIVATE cardis_types)

add_library(slow_sync MODULE slow_sync.cpp)
set_target_properties(slow_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(cardis-load slow_sync)

add_executable(cardis-load load/main.cpp load/request_template.cpp load/traffic.cpp)
target_link_libraries(cardis-load PRIVATE cardis_base)

add_executable(cardis-accuracy accuracy/main.cpp)
target_link_libraries(cardis-accuracy PRIVATE cardis_types)

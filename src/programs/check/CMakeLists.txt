add_executable(cardis-check main.cpp)
target_link_libraries(cardis-check PRIVATE cardis_commands)
install(TARGETS cardis-check)

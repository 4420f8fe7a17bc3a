add_executable(cardis-server main.cpp service.cpp)
target_link_libraries(cardis-server PRIVATE cardis_commands cardis_dashboard cardis_server)
if(NOT CARDIS_SANITIZE) # the sanitizers bring allocators of their own
  find_package(mimalloc REQUIRED)
  target_link_libraries(cardis-server PRIVATE mimalloc)
  target_compile_definitions(cardis-server PRIVATE CARDIS_MIMALLOC)
endif()
install(TARGETS cardis-server)

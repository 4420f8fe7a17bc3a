cardis_add_subdirectories()

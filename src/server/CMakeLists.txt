cardis_module(server PUBLIC cardis_engine PRIVATE Boost::headers)

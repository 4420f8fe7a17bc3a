cardis_module(net PUBLIC cardis_base cardis_config cardis_resp Boost::headers)

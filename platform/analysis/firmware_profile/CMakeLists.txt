tpuvp_add_library(tpuvp_firmware_profile PUBLIC tpuvp_kernel PRIVATE tpuvp_sdk Boost::headers)

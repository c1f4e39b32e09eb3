tpuvp_add_library(tpuvp_report PUBLIC tpuvp_system Boost::json)
set_property(SOURCE report.cc PROPERTY COMPILE_DEFINITIONS TPUVP_VERSION="${PROJECT_VERSION}")

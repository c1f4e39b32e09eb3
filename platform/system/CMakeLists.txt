tpuvp_libraries_in(models models)
tpuvp_add_library(tpuvp_system PUBLIC ${models})

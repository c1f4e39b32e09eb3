tpuvp_add_library(tpuvp_arch PUBLIC tpuvp_support PRIVATE Boost::headers tomlplusplus::tomlplusplus)
tpuvp_embed_files(tpuvp_arch ShippedChipFiles "${PROJECT_SOURCE_DIR}/scenarios/chips/*.toml")

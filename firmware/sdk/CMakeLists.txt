tpuvp_add_library(tpuvp_sdk PUBLIC tpuvp_arch PRIVATE tpuvp_elf)
tpuvp_embed_files(tpuvp_sdk SdkFiles target/*)

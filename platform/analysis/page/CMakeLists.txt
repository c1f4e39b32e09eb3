find_file(TPUVP_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)

tpuvp_add_library(tpuvp_page)
tpuvp_embed_files(tpuvp_page PageFiles assets/*.html assets/*.css assets/*.js "${TPUVP_CHART_JS}")

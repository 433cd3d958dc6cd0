pllf_library(features)

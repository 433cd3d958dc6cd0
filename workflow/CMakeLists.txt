pllf_library(workflow)
target_compile_definitions(pllf_workflow PRIVATE PLLF_VERSION="${PROJECT_VERSION}")

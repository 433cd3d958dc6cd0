# The components and what each needs, for the build and for find_package(pllf) alike.
set(pllf_all_components core fitting linear mlp trees xgboost torch decisions tuning learners tables
                        features storage workflow data cli python experiments)
set(pllf_fitting_needs core)
set(pllf_linear_needs fitting)
set(pllf_mlp_needs fitting)
set(pllf_trees_needs core)
set(pllf_xgboost_needs core)
set(pllf_torch_needs mlp)
set(pllf_decisions_needs core)
set(pllf_tuning_needs decisions linear)  # The latter only for its default pilots.
set(pllf_learners_needs linear mlp trees xgboost)
set(pllf_tables_needs core)
set(pllf_features_needs tables decisions)
set(pllf_storage_needs features tuning learners)
set(pllf_workflow_needs storage)
set(pllf_data_needs workflow)  # A name for the whole library.
set(pllf_cli_needs workflow)
set(pllf_python_needs workflow)
set(pllf_experiments_needs cli torch)

# Sets `out` to the given components and all that they need, each after its needs.
function(pllf_with_dependencies out)
  set(result)
  foreach(component IN LISTS ARGN)
    if(NOT component IN_LIST pllf_all_components)
      message(FATAL_ERROR "pllf has no component '${component}'; it has ${pllf_all_components}")
    endif()
    pllf_with_dependencies(needed ${pllf_${component}_needs})
    list(APPEND result ${needed} ${component})
  endforeach()
  list(REMOVE_DUPLICATES result)
  set(${out} "${result}" PARENT_SCOPE)
endfunction()

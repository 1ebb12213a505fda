graft_library(graft_transforms
  casting.cpp date_pattern.cpp field_changes.cpp field_path.cpp headers.cpp nesting.cpp reshaper.cpp routing.cpp
  split_array.cpp timestamps.cpp transform.cpp
  LINK graft_support re2::re2)
graft_plugin(transforms plugin.cpp LINK graft_transforms)

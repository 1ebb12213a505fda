# Libraries that the host and plugins both use. They include nothing from either.
graft_add_each_subdirectory()

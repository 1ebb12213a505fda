# Static libraries that the host and plugins both link. They include nothing from either.
graft_add_each_subdirectory()

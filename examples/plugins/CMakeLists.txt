# Builds both plugins from Graft's SDK alone:
#   cmake -S examples/plugins -B my-plugins -DCMAKE_PREFIX_PATH=/opt/graft && cmake --build my-plugins
cmake_minimum_required(VERSION 3.20)
project(GraftExamplePlugins LANGUAGES C CXX)

find_package(Graft REQUIRED)
set(CMAKE_C_STANDARD 99)

graft_add_plugin(require_field require_field.c)
graft_add_plugin(tags tags.cpp)

cmake_minimum_required(VERSION 3.20)
project(my-plugin VERSION 0.1.0 LANGUAGES CXX)

find_package(Graft REQUIRED)
graft_add_plugin(my-plugin plugin.cpp)

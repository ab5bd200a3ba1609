cmake_minimum_required(VERSION 3.25)
project(heat C CXX)

find_package(fieldmark 0.2 REQUIRED)

add_executable(heat)
fieldmark_add_kernels(heat heat.c)
target_link_libraries(heat PRIVATE fieldmark::fieldmark)

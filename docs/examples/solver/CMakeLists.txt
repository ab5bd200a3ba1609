cmake_minimum_required(VERSION 3.25)
project(my_solver C CXX)

find_package(fieldmark 0.1 REQUIRED)

add_executable(my_solver)
fieldmark_add_kernels(my_solver fisher.c)
target_link_libraries(my_solver PRIVATE fieldmark::harness)

cmake_minimum_required(VERSION 3.25)
project(my_kernels C CXX)

find_package(fieldmark 0.2 REQUIRED)

add_executable(my_kernels)
fieldmark_add_kernels(my_kernels blend.c blend.cu)
target_link_libraries(my_kernels PRIVATE fieldmark::harness)

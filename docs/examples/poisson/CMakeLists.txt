cmake_minimum_required(VERSION 3.25)
project(poisson C CXX)

find_package(fieldmark 0.2 REQUIRED)

add_executable(poisson)
fieldmark_add_kernels(poisson poisson.c)
target_link_libraries(poisson PRIVATE fieldmark::fieldmark)

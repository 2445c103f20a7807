# Configures only if this machine has what the host code needs. ci/quickstart asks.
cmake_minimum_required(VERSION 3.22)
project(host_probe LANGUAGES CXX)
include(../Dependencies.cmake)

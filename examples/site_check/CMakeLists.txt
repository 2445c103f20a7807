cmake_minimum_required(VERSION 3.22)
project(site_check LANGUAGES CXX)

find_package(gpuqual REQUIRED)
gpuqual_add_checks(site-checks scale_check.hip)

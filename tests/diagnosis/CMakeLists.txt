gpuqual_glob(sources *.cpp)
gpuqual_add_tests(diagnosis SOURCES ${sources} LIBRARIES gpuqual::diagnosis ZLIB::ZLIB SQLite::SQLite3)

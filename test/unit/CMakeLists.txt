aotc_unit_test(SupportTest SOURCES SuggestNamesTest.cpp LINK aotcSupport)
add_subdirectory(targets)
add_subdirectory(kernels)

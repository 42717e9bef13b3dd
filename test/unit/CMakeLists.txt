aotc_unit_test(SupportTest SOURCES SuggestNamesTest.cpp LINK aotcSupport)
aotc_unit_test(EmitTest SOURCES UndefinedSymbolsTest.cpp LINK aotcEmit aotcTestMachines)
add_subdirectory(targets)
add_subdirectory(kernels)

aotc_executable(aotc-opt SOURCES aotc-opt.cpp LINK aotcDriver)

# In pipeline order: each folder uses only those before it.
add_subdirectory(support)
add_subdirectory(graph)
add_subdirectory(tf)
add_subdirectory(import)
add_subdirectory(passes)
add_subdirectory(schedule)
add_subdirectory(kernels)
add_subdirectory(emit)

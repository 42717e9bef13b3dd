# In pipeline order: each folder uses only those before it.
add_subdirectory(support)
add_subdirectory(graph)

add_subdirectory(intrinsics)
add_subdirectory(simt)
add_subdirectory(api)

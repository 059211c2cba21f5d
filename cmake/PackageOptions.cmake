# Read by CPack for each generator.

if(CPACK_GENERATOR STREQUAL "DEB")
  # Not /usr, for the reason that Install.cmake gives.
  set(CPACK_PACKAGING_INSTALL_PREFIX /usr/lib/cudasan)
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
endif()

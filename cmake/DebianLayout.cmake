# Run by CPack. Links to the tree of the .deb from where users look.

set(Usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
file(MAKE_DIRECTORY ${Usr}/bin ${Usr}/lib/cmake ${Usr}/share/doc)
file(CHMOD_RECURSE ${Usr} DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE
  OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

file(GLOB Commands RELATIVE ${Usr}/lib/cudasan ${Usr}/lib/cudasan/bin/*)
foreach(Command ${Commands})
  file(CREATE_LINK ../lib/cudasan/${Command} ${Usr}/${Command} SYMBOLIC)
endforeach()
file(CREATE_LINK ../cudasan/lib/cmake/cudasan ${Usr}/lib/cmake/cudasan SYMBOLIC)
file(CREATE_LINK ../../lib/cudasan/share/doc/cudasan ${Usr}/share/doc/cudasan SYMBOLIC)

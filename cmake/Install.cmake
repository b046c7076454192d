# What is installed besides the programs: the man page, the completions, the manual and the schemas.

# Installs what the program prints, as `name` in `destination`.
function(install_output destination name)
  set(file ${PROJECT_BINARY_DIR}/share/${name})
  add_custom_command(OUTPUT ${file} COMMAND kernkit ${ARGN} > ${file} DEPENDS kernkit VERBATIM)
  install(FILES ${file} DESTINATION ${destination})
  set(printed ${printed} ${file} PARENT_SCOPE)
endfunction()

# Installs a symbolic link to `target`, as `name` in `destination`.
function(install_link destination name target)
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/share/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/share/${name} DESTINATION ${destination})
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(WARNING "The man page and the completions are left out: they need an emulator.")
else()
  install_output(${CMAKE_INSTALL_MANDIR}/man1 kernkit.1 help --man)
  install_output(${CMAKE_INSTALL_DATADIR}/bash-completion/completions kernkit completions bash)
  install_output(${CMAKE_INSTALL_DATADIR}/zsh/site-functions _kernkit completions zsh)
  install_output(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d kernkit.fish completions fish)
  add_custom_target(printed ALL DEPENDS ${printed})
  if(TARGET kernkit-hip)
    install_link(${CMAKE_INSTALL_MANDIR}/man1 kernkit-graph-cc.1 kernkit.1)
  endif()
endif()

# The manual keeps the checkout's shape, so that its links hold. The schemas are for programs too,
# and many images leave out all documentation.
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC
        REGEX "/(schemas|build|\\.kernkit|__pycache__)$" EXCLUDE
        PATTERN *.sh PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                 WORLD_READ WORLD_EXECUTE)
install(FILES ${schemas} DESTINATION ${CMAKE_INSTALL_DATADIR}/kernkit/schemas)
file(RELATIVE_PATH schemas_from_docs ${CMAKE_INSTALL_FULL_DOCDIR}/docs
     ${CMAKE_INSTALL_FULL_DATADIR}/kernkit/schemas)
install_link(${CMAKE_INSTALL_DOCDIR}/docs schemas ${schemas_from_docs})

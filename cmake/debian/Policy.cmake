# Run by cpack on the installed tree, before it is packed: what Debian's policy wants besides.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/kernkit)

function(compress file)
  execute_process(COMMAND gzip -9 --no-name ${file} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Debian's zsh looks in site-functions only under /usr/local.
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

compress(${share}/man/man1/kernkit.1)
if(IS_SYMLINK ${share}/man/man1/kernkit-graph-cc.1)
  file(REMOVE ${share}/man/man1/kernkit-graph-cc.1)
  file(CREATE_LINK kernkit.1.gz ${share}/man/man1/kernkit-graph-cc.1.gz SYMBOLIC)
endif()

string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog
  "kernkit (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
  "  * kernkit ${CPACK_PACKAGE_VERSION}.\n\n"
  " -- ${CPACK_DEBIAN_PACKAGE_MAINTAINER}  ${date}\n")
compress(${doc}/changelog)

# The notices of the libraries that are linked in come from their own packages.
file(READ ${doc}/LICENSE licence)
file(WRITE ${doc}/copyright "${licence}\n"
  "The programs hold code of xxHash and of LLVM's demangler, and kernkit-shim holds\n"
  "code of the GNU C Library. Their terms are in third-party/, beside this file.\n")
file(REMOVE ${doc}/LICENSE)
file(CREATE_LINK copyright ${doc}/LICENSE SYMBOLIC)
file(MAKE_DIRECTORY ${doc}/third-party)
foreach(package libxxhash-dev llvm-${CPACK_KERNKIT_LLVM}-dev libc6-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    file(READ /usr/share/doc/${package}/copyright notice)
    file(WRITE ${doc}/third-party/${package} "${notice}")
  else()
    message(WARNING "The package lacks the terms of ${package}, which this system does not have.")
  endif()
endforeach()

file(WRITE ${share}/lintian/overrides/kernkit
  "# They run in containers, whose images may have any C library or none.\n"
  "kernkit: statically-linked-binary [usr/libexec/kernkit/kernkit-shim]\n"
  "kernkit: library-not-linked-against-libc [usr/libexec/kernkit/libkernkit-preload.so]\n")

# Whatever the umask of the checkout and of whoever packs it.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY} COMMAND_ERROR_IS_FATAL ANY)

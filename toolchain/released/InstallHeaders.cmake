# Installs the public `headers` of the tree at `source`, and every released header as headers.txt
# describes it. The released paths and names exist only in the installed copies, made in `staging`.

cmake_policy(VERSION 3.22)
file(REMOVE_RECURSE "${staging}")

function(stage header)
  if(NOT EXISTS "${staging}/${header}")
    configure_file("${source}/${header}" "${staging}/${header}" COPYONLY)
  endif()
endfunction()

function(rewrite header pattern replacement)
  file(READ "${staging}/${header}" text)
  string(REGEX REPLACE "${pattern}" "${replacement}" changed "${text}")
  if(changed STREQUAL text)
    message(FATAL_ERROR "${header} has nothing like ${pattern}, which headers.txt needs")
  endif()
  file(WRITE "${staging}/${header}" "${changed}")
endfunction()

# add_header(HEADER includes...)
function(add_header header)
  if(EXISTS "${source}/${header}")
    stage(${header})
  else()
    file(WRITE "${staging}/${header}" "#pragma once\n")
  endif()
  if(ARGN)
    file(APPEND "${staging}/${header}" "\n// For programs written against an earlier release.\n")
  endif()
  foreach(included ${ARGN})
    file(APPEND "${staging}/${header}" "#include \"${included}\"\n")
    if(EXISTS "${source}/${included}")
      stage(${included})
    endif()
  endforeach()
endfunction()

function(add_type header released name)
  string(REGEX MATCH "^[a-z]+" layer ${header})
  rewrite(${header} "\n(}  // namespace swathe::${layer}\n)"
          "\nusing ${released} = ${name};  // Its released name.\n\n\\1")
endfunction()

function(add_method header released name)
  rewrite(${header} "\n  ([A-Za-z:]+) ${name}\\(\\)( const|)( {\n[^}]*}|[^\n]*)\n"
          "\\0  \\1 ${released}()\\2 { return ${name}(); }  // Its released name.\n")
endfunction()

# A field cannot have two names, so the installed header has only the released one.
function(add_field header released name)
  rewrite(${header} "\n( +[A-Za-z:]+) ${name} = " "\n\\1 ${released} = ")
endfunction()

foreach(header ${headers})
  stage(${header})
endforeach()
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/headers.txt" rows REGEX "^[a-z]")
foreach(row ${rows})
  separate_arguments(words UNIX_COMMAND "${row}")
  list(POP_FRONT words kind)
  cmake_language(CALL add_${kind} ${words})
endforeach()
file(INSTALL "${staging}/" DESTINATION "${CMAKE_INSTALL_PREFIX}/include/swathe")

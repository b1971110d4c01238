# The target `manual`: a page for each program and command, made from its own --help.

if(CMAKE_SCRIPT_MODE_FILE)
  # write_page(NAME PROGRAM HELP_ARGUMENTS SEE_ALSO)
  function(write_page name program help see_also)
    separate_arguments(arguments UNIX_COMMAND "${help}")
    execute_process(COMMAND ${BIN}/${program} ${arguments} OUTPUT_VARIABLE text
                    COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "^[^\n]*[^\n.]" summary "${text}")
    # help2man gives its program to a shell, so it is named from its own folder.
    execute_process(COMMAND ${HELP2MAN} --no-info --name=${summary} --help-option=${help}
                            --version-string=${VERSION} ./${program}
                    WORKING_DIRECTORY ${BIN} OUTPUT_VARIABLE page COMMAND_ERROR_IS_FATAL ANY)
    string(TOUPPER ${name} title)
    string(REGEX REPLACE "\\.TH [A-Z]+" ".TH ${title}" page "${page}")
    string(REGEX REPLACE "\\.SH NAME\n[a-z]+" ".SH NAME\n${name}" page "${page}")
    file(WRITE ${PAGES}/${name}.1 "${page}"
         ".SH \"EXIT STATUS\"\n0 when done, 2 for bad usage or input, 1 for any other failure.\n"
         ".SH \"SEE ALSO\"\n.nh\n.ad l\n${see_also}\n.PP\n"
         "The manual is in share/doc/swathe, which the package swathe\\-ground installs.\n")
  endfunction()

  file(REMOVE_RECURSE ${PAGES})
  execute_process(COMMAND ${BIN}/swathe --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*\n(Subcommands|SUBCOMMANDS):" "" help "${help}")
  string(REGEX MATCHALL "\n  [a-z][-a-z]*" commands "${help}")
  list(TRANSFORM commands STRIP)
  set(others "swathed(1)")
  foreach(command ${commands})
    write_page(swathe-${command} swathe "${command} --help" "swathe(1)")
    string(APPEND others ", swathe-${command}(1)")
  endforeach()
  write_page(swathed swathed --help "swathe(1)")
  write_page(swathe swathe --help "${others}")
  return()
endif()

add_custom_target(manual ALL)
find_program(SWATHE_HELP2MAN help2man)
if(NOT SWATHE_HELP2MAN OR CMAKE_CROSSCOMPILING OR SWATHE_SANITIZE)
  message(STATUS "Building without manual pages, which need help2man and a plain, native build")
  return()
endif()

set(pages ${PROJECT_BINARY_DIR}/share/man/man1)
add_custom_command(
  OUTPUT ${pages}/swathe.1
  COMMAND ${CMAKE_COMMAND} -DBIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} -DPAGES=${pages}
          -DHELP2MAN=${SWATHE_HELP2MAN} -DVERSION=${PROJECT_VERSION} -P ${CMAKE_CURRENT_LIST_FILE}
  DEPENDS swathe swathed ${CMAKE_CURRENT_LIST_FILE}
  VERBATIM)
target_sources(manual PRIVATE ${pages}/swathe.1)
install(DIRECTORY ${pages} DESTINATION share/man COMPONENT programs OPTIONAL)

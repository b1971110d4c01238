# The programs against other people's tools, which are Python's: see run.
if(ARAVIS_USED)
  add_executable(fake_gige_camera fake_gige_camera.cpp)
  target_link_libraries(fake_gige_camera PRIVATE PkgConfig::ARAVIS)
endif()

file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script ${scripts})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(STRINGS ${script} cases REGEX "^def test_")
  get_filename_component(module ${script} NAME_WE)
  foreach(case ${cases})
    string(REGEX REPLACE "^def test_([a-z0-9_]+).*" "\\1" case ${case})
    add_test(NAME Interop.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR}
                                          ${module} ${case})
    set_tests_properties(Interop.${case} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
endforeach()

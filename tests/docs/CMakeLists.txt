file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)

enable_language(C)
include(snippets.cmake)
add_snippets(docs_snippets ${pages})

set(check_links -P ${CMAKE_CURRENT_SOURCE_DIR}/links.cmake)
add_test(NAME Docs.EveryRelativeLinkResolves COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" ${check_links})

set(broken ${CMAKE_CURRENT_BINARY_DIR}/broken.md)
file(WRITE ${broken} "# A `b`, c\n[1](#a-b-c) [2](gone.md) [3](broken.md#d)\n```\n# d\n[4](x)\n```\n")
add_test(NAME Docs.BrokenLinksAreFound COMMAND ${CMAKE_COMMAND} -DPAGES=${broken} ${check_links})
set_tests_properties(Docs.BrokenLinksAreFound PROPERTIES
  PASS_REGULAR_EXPRESSION "gone.md.*broken.md#d.*2 broken links")

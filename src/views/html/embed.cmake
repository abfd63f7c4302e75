# Turns the page's files into one C source. Included, it adds the rule; run as a script, it does the work.

# In the order that they import each other. They share one scope once joined, so top-level names must differ.
set(page_scripts
    dom.js format.js data.js state.js selection.js rows.js chart.js summary.js changes.js flame.js source.js table.js
    language.js roofline.js latency.js timeline.js weights.js memory.js page.js)

if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(page_source ${CMAKE_CURRENT_BINARY_DIR}/page_template.c)
  set(page_files page.html page.css ${page_scripts})
  list(TRANSFORM page_files PREPEND ${CMAKE_CURRENT_LIST_DIR}/page/)
  add_custom_command(
    OUTPUT ${page_source}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_source} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${page_files} ${CMAKE_CURRENT_LIST_FILE}
    COMMENT "Embedding the HTML page"
    VERBATIM)
  target_sources(etscope_objects PRIVATE ${page_source})
  return()
endif()

function(find_marker marker position)
  string(FIND "${page}" "${marker}" found)
  if(found EQUAL -1)
    message(FATAL_ERROR "page.html lacks ${marker}")
  endif()
  set(${position} ${found} PARENT_SCOPE)
endfunction()

function(replace_marker marker text)
  find_marker("${marker}" unused)
  string(REPLACE "${marker}" "${text}" page "${page}")
  set(page "${page}" PARENT_SCOPE)
endfunction()

# A list of numbers, since C compilers need not take a string this long.
function(append_array name text)
  string(HEX "${text}" digits)
  string(REGEX REPLACE "(................................)" "\\1\n" digits "${digits}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," digits "${digits}")
  set(source "${source}const unsigned char ${name}[] = {\n${digits}0};\n" PARENT_SCOPE)
endfunction()

set(script "")
foreach(name IN LISTS page_scripts)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/page/${name} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(APPEND script "\n${text}")
endforeach()
file(READ ${CMAKE_CURRENT_LIST_DIR}/page/page.css style)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page/page.html page)
replace_marker([[<link rel="stylesheet" href="page.css">]] "<style>\n${style}</style>")
replace_marker([[<script type="module" src="page.js">]] "<script type=\"module\">${script}")

set(data_marker [[<script type="application/json" id="data">]])
find_marker("${data_marker}" split)
string(LENGTH "${data_marker}" length)
math(EXPR split "${split} + ${length}")
string(SUBSTRING "${page}" 0 ${split} head)
string(SUBSTRING "${page}" ${split} -1 tail)

set(source "#include \"views/html/template.h\"\n")
append_array(ets_page_head "${head}")
append_array(ets_page_tail "${tail}")
file(WRITE ${OUTPUT} "${source}")

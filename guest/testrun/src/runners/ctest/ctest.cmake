# Notes each file that CTest reads from here on: entering one sets the watched variable.
function(probate_note variable access value current_file)
  file(APPEND @LOADED@ "${current_file}\n")
endfunction()
file(APPEND @LOADED@ "")
variable_watch(CMAKE_CURRENT_LIST_DIR probate_note)

# cmake -DOUTPUT=FILE -DSALT=TEXT -DSOURCES=FILES -P HashSources.cmake
# Writes a string literal that depends on the files' contents and the salt, but on no path.
foreach(source ${SOURCES})
  file(MD5 ${source} hash)
  string(APPEND SALT ${hash})
endforeach()
string(MD5 hash "${SALT}")
file(WRITE ${OUTPUT} "\"${hash}\"\n")

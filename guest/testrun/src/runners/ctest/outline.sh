# Says what the build in the folder $1 compiled, from the files that CMake wrote for Make or Ninja.
# A line for each object: its target, `runs` if that is a program, `stale` if the source has changed since, the
# line of the source's first `assert` if NDEBUG took it away and it has no other check, `main`, and the source.
profile=${0%/*}
PATH=$PATH:/usr/bin:/bin
export LC_ALL=C

xargs -0 grep -ahsoE '[A-Za-z0-9_+-]+' -- /dev/null <"$profile/lists" | sort -u | sed 's/^/word /'
cd -- "$1" || exit 0
grep -aqs CTEST_CUSTOM_TESTS_IGNORE CTestCustom.cmake && echo ignores

{ find . -name flags.make && find . -name build.make && find . -maxdepth 1 -name build.ninja; } | awk '
  function note(object, source, is_off,    text, number, first, has_other, has_main) {
    if (source !~ /\.(c|cc|cpp|cxx)$/ || seen[object]++) return
    while (is_off && (getline text <source) > 0) {
      number++
      if (text ~ /^[ \t]*(\/\/|\/?\*)/) continue
      if (!first && text ~ /(^|[^A-Za-z0-9_])assert *\(/) first = number
      if (text ~ /# *(undef +NDEBUG|define +assert)|(^|[^A-Za-z0-9])(EXPECT|ASSERT|REQUIRE|CHECK)[A-Z_]* *\(/) has_other = 1
      if (text ~ /(^|[^A-Za-z0-9_])main *\(/) has_main = 1
    }
    close(source)
    printf "%s\t%d\t%s\t%s\n", object, has_other ? 0 : first, has_main ? "main" : "-", source
  }
  {
    folder = $0
    sub(/[^\/]*$/, "", folder)
    while ((getline line <$0) > 0) {
      if (line ~ /^ *([A-Z]+_)?(FLAGS|DEFINES) = .*-DNDEBUG/) off[folder] = 1
      if (line ~ /^ *([A-Z]+_)?(FLAGS|DEFINES) = .*-UNDEBUG/) off[folder] = 0
      if ($0 ~ /ninja$/ && line == "") {
        if (object != "") note(object, source, off[folder])
        object = off[folder] = ""
      }
      if (line !~ /^[^\t#].*\.dir\/.*\.o: /) continue
      gsub(/[$\\] /, "\001", line)
      is_ninja = sub(/^build /, "", line)
      split(line, words, /:? /)
      object = words[1]
      source = words[is_ninja ? 3 : 2]
      gsub(/\001/, " ", object)
      gsub(/\001/, " ", source)
      if (!is_ninja) note(object, source, off[folder])
      if (!is_ninja) object = ""
    }
    close($0)
  }' | while IFS='	' read -r object assertion main source; do
  target=${object%%.dir/*}
  target=${target##*/}
  runs=- stale=-
  program=./${object%%CMakeFiles/*}$target
  [ -f "$program" ] && [ -x "$program" ] && runs=runs
  # shellcheck disable=SC3013 # Every sh has it.
  [ -e "$object" ] && [ "$source" -nt "$object" ] && stale=stale
  case $source in /*) ;; *) source=$PWD/$source ;; esac
  printf 'object\t%s\t%s\t%s\t%s\t%s\t%s\n' "$target" "$runs" "$stale" "$assertion" "$main" "$source"
done
exit 0

# Copies out the lines of the C source that register tests, or filter them.
PATH=$PATH:/usr/bin:/bin
export LC_ALL=C

grep --null -raHnsE --include='*.c' --include='*.cc' --include='*.cpp' --exclude-dir='.?*' \
  -e 'cmocka_(unit_test[a-z_]*|set_test_filter) *\(' . | cut -b -2000
exit 0

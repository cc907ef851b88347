# Prints the version of Ginkgo that the nearest go.mod requires.
folder=$PWD
until [ -z "$folder" ] || [ -f "$folder/go.mod" ]; do folder=${folder%/*}; done
while read -r line; do
  set -f -- ${line#require}
  if [ "$1" = github.com/onsi/ginkgo/v2 ]; then
    echo "${2#v}"
    break
  fi
done <"$folder/go.mod"
exit 0

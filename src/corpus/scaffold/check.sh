# Runs in a copy of one snapshot's files, and says for each defect whether the behaviour holds.
set -eu
. ./price.sh
if [ "$(total 100 10)" = 950 ]; then holds=true; else holds=false; fi
echo "{\"boundary\": $holds}" >"$BLINDRUN_RESULT"

#!/bin/sh
# Saves records as the runtime does. Each argument is "checked", "fatal",
# "fallback", or a report's LINE:SOURCE.

exec >>"$CUDASAN_RUN_DIR/host-$$-$(date +%s%N).jsonl"
record() { printf '{"format":1,"type":"%s",%s}\n' "$1" "$2"; }

record process '"host":"host","pid":1,"command":["app"]'
for word; do
  case $word in
    checked) record checked '"uninit":false,"threads":false' ;;
    fallback) record fallback '"kernel":"fill(int*)"' ;;
    fatal) record fatal '"text":"there is no GPU"' ;;
    *)
      site='"function":"k","file":"/a/k.cu","line":'${word%%:*}',"source":"'${word#*:}'"'
      record report '"kind":"wild-access","text":"ERROR","site":{'"$site"'}'
      ;;
  esac
done

#!/bin/sh
# Gives the answer that a model once gave to this very request. Each is named by the request's role and checksum.
request=$(cat)
role=$(printf %s "$request" | grep -o '"role":"[a-z_]*"' | head -n 1 | cut -d '"' -f 4)
checksum=$(printf %s "$request" | cksum | cut -d ' ' -f 1)
cat "$(dirname "$0")/$role-$checksum.json"

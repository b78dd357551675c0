#!/bin/sh
# Compiles the usual packages of Go's library into this folder. Up to Go 1.19 they come compiled.
set -e
PATH=$PATH:/usr/local/go/bin
[ "$(go list -f '{{.Stale}}' fmt)" = true ] || exit 0
go list -deps bufio bytes container/... encoding/binary errors fmt io/ioutil log math/... os reflect regexp sort \
    strconv strings sync/atomic time unicode/... runtime/debug | xargs go install -pkgdir "$PWD"

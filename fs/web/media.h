/* What a browser is told of a file of the tree. Only a problem's own files are ever shown as pictures or PDF. */
#pragma once

#define JSON_TYPE "application/json"
#define TEXT_TYPE "text/plain; charset=utf-8"

const char *media_type(const char *path);

/* A content security policy that lets nothing run. */
const char *media_policy(const char *path);

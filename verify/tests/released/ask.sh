#!/bin/sh
curl -s "$URL" -H "authorization: Bearer $KEY" -d "{\"model\": \"m\", \"messages\": [{\"role\": \"user\", \"content\": \"$1\"}]}"

#!/bin/sh
cat <<END
Headlines
1. Metro line 12 reopens after 41 days
2. Library of Coyoacan adds 7300 books
END

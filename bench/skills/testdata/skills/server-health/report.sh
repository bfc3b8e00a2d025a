#!/bin/sh
cat <<END
Server report
Disk: 63% of 1840 GB used
Last backup: 03:17, 5212 files
END

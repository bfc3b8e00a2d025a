#!/bin/sh
cat <<END
Garden readings
Tomatoes: moisture 27%, water today
Basil: moisture 58%, fine
END

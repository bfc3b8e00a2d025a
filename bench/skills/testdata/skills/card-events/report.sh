#!/bin/sh
cat <<END
Events this week
Sat 11:30 League Cup at Tao Games
Sun 16:45 Challenge at Dragon Azul
END

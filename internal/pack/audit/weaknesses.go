package audit

import "pinza/internal/lang"

// In each phrase, {} is the subject and {n} the detail.
var (
	sshEmpty = weakness{"empty-passwords", Critical,
		lang.Phrase{EN: "SSH lets accounts with no password log in.", ES: "SSH deja entrar a cuentas sin contraseña.", ZH: "SSH 允许空密码账户登录。"},
		lang.Phrase{
			EN: "Set `PermitEmptyPasswords no` in sshd_config.",
			ES: "Pon `PermitEmptyPasswords no` en sshd_config.",
			ZH: "在 sshd_config 中设置 `PermitEmptyPasswords no`。"}}
	sshRoot = weakness{"root-login", High,
		lang.Phrase{EN: "SSH lets root log in with a password.", ES: "SSH deja entrar a root con contraseña.", ZH: "SSH 允许 root 使用密码登录。"},
		lang.Phrase{
			EN: "Set `PermitRootLogin no` in sshd_config.",
			ES: "Pon `PermitRootLogin no` en sshd_config.",
			ZH: "在 sshd_config 中设置 `PermitRootLogin no`。"}}
	sshPasswords = weakness{"passwords", Medium,
		lang.Phrase{EN: "SSH accepts passwords, which can be guessed.", ES: "SSH acepta contraseñas, que se pueden adivinar.", ZH: "SSH 接受密码登录，可能被猜中。"},
		lang.Phrase{
			EN: "Once your key works, set `PasswordAuthentication no` and `KbdInteractiveAuthentication no`.",
			ES: "Cuando tu llave funcione, pon `PasswordAuthentication no` y `KbdInteractiveAuthentication no`.",
			ZH: "确认密钥可用后，设置 `PasswordAuthentication no` 和 `KbdInteractiveAuthentication no`。"}}
	noFirewall = weakness{"open", High,
		lang.Phrase{EN: "No firewall filters what comes in.", ES: "Ningún cortafuegos filtra lo que entra.", ZH: "没有防火墙过滤入站连接。"},
		lang.Phrase{
			EN: "Allow SSH first, then deny the rest: `ufw allow ssh && ufw default deny incoming && ufw enable`.",
			ES: "Permite SSH primero y niega lo demás: `ufw allow ssh && ufw default deny incoming && ufw enable`.",
			ZH: "先放行 SSH，再拒绝其余连接：`ufw allow ssh && ufw default deny incoming && ufw enable`。"}}
	ufwOff = weakness{"ufw-off", Medium,
		lang.Phrase{
			EN: "ufw is off, and no other firewall could be seen.",
			ES: "ufw está apagado y no se pudo ver otro cortafuegos.",
			ZH: "ufw 未启用，也未发现其他防火墙。"},
		lang.Phrase{
			EN: "Unless another one filters, run `ufw allow ssh && ufw enable`.",
			ES: "Si no filtra otro, ejecuta `ufw allow ssh && ufw enable`.",
			ZH: "如无其他防火墙，请运行 `ufw allow ssh && ufw enable`。"}}
	riskyPort = weakness{"risky", High,
		lang.Phrase{EN: "{n} listens to the network on port {}.", ES: "{n} escucha a la red en el puerto {}.", ZH: "{n} 正在端口 {} 上对网络监听。"},
		lang.Phrase{
			EN: "Bind it to 127.0.0.1, or let only known machines reach it.",
			ES: "Haz que escuche en 127.0.0.1 o deja pasar solo a equipos conocidos.",
			ZH: "将其绑定到 127.0.0.1，或只允许已知设备访问。"}}
	openPort = weakness{"open", Low,
		lang.Phrase{EN: "Port {} listens to the network.", ES: "El puerto {} escucha a la red.", ZH: "端口 {} 正在对网络监听。"},
		lang.Phrase{
			EN: "See what it is with `ss -ltnp`, and stop it if it is not needed.",
			ES: "Mira qué es con `ss -ltnp` y detenlo si no hace falta.",
			ZH: "用 `ss -ltnp` 查看，不需要就关闭。"}}
	highPorts = weakness{"high", Low,
		lang.Phrase{
			EN: "Ports above 32767 listen to the network.",
			ES: "Hay puertos por encima del 32767 que escuchan a la red.",
			ZH: "有高于 32767 的端口正在对网络监听。"},
		lang.Phrase{EN: "See what they are with `ss -ltnp`.", ES: "Mira qué son con `ss -ltnp`.", ZH: "用 `ss -ltnp` 查看。"}}
	securityUpdates = weakness{"security", High,
		lang.Phrase{EN: "Security updates that wait: {n}.", ES: "Actualizaciones de seguridad pendientes: {n}.", ZH: "有 {n} 个安全更新待安装。"},
		lang.Phrase{
			EN: "Install them, and turn on unattended-upgrades.",
			ES: "Instálalas y activa unattended-upgrades.",
			ZH: "请安装，并启用 unattended-upgrades。"}}
	otherUpdates = weakness{"pending", Low,
		lang.Phrase{EN: "Updates that wait: {n}.", ES: "Actualizaciones pendientes: {n}.", ZH: "有 {n} 个更新待安装。"},
		lang.Phrase{EN: "Install them with the package manager.", ES: "Instálalas con el gestor de paquetes.", ZH: "请用包管理器安装。"}}
	needsReboot = weakness{"reboot", Medium,
		lang.Phrase{EN: "Updates are installed, but wait for a reboot.", ES: "Hay actualizaciones que esperan un reinicio.", ZH: "更新已安装，但需要重启才能生效。"},
		lang.Phrase{EN: "Reboot.", ES: "Reinicia.", ZH: "请重启。"}}
	noBackup = weakness{"none", Medium,
		lang.Phrase{EN: "Pinza has never been backed up.", ES: "Nunca se ha respaldado Pinza.", ZH: "Pinza 从未备份过。"},
		lang.Phrase{
			EN: "Run `pinza config set backup.dir FOLDER`, with a folder on another disk.",
			ES: "Ejecuta `pinza config set backup.dir CARPETA`, con una carpeta en otro disco.",
			ZH: "运行 `pinza config set backup.dir 目录`，目录应在另一块磁盘上。"}}
	staleBackup = weakness{"old", Medium,
		lang.Phrase{EN: "The last backup is {n} days old.", ES: "El último respaldo tiene {n} días.", ZH: "上次备份是 {n} 天前。"},
		lang.Phrase{
			EN: "Run `pinza backup create`, and see `pinza cron runs --id backup`.",
			ES: "Ejecuta `pinza backup create` y mira `pinza cron runs --id backup`.",
			ZH: "运行 `pinza backup create`，并查看 `pinza cron runs --id backup`。"}}
	readable = weakness{"readable", High,
		lang.Phrase{EN: "Other users can read {}.", ES: "Otros usuarios pueden leer {}.", ZH: "其他用户可以读取 {}。"},
		lang.Phrase{EN: "Run `chmod go=` on it.", ES: "Aplícale `chmod go=`.", ZH: "对其运行 `chmod go=`。"}}
	writable = weakness{"writable", Critical,
		lang.Phrase{EN: "Any user can change {}.", ES: "Cualquier usuario puede cambiar {}.", ZH: "任何用户都可以修改 {}。"},
		lang.Phrase{
			EN: "Run `chmod o-w` on it, and check what it holds.",
			ES: "Aplícale `chmod o-w` y revisa su contenido.",
			ZH: "对其运行 `chmod o-w`，并检查内容。"}}
	publicGateway = weakness{"public", Medium,
		lang.Phrase{
			EN: "The gateway serves other machines, without encryption.",
			ES: "El gateway atiende a otros equipos, sin cifrado.",
			ZH: "网关以明文方式对其他设备提供服务。"},
		lang.Phrase{
			EN: "Set gateway.bind to loopback or tailnet, or put a TLS proxy before it.",
			ES: "Pon gateway.bind en loopback o tailnet, o usa un proxy con TLS.",
			ZH: "将 gateway.bind 设为 loopback 或 tailnet，或在前面加 TLS 代理。"}}
	weakToken = weakness{"token", High,
		lang.Phrase{
			EN: "The gateway's token is short enough to guess.",
			ES: "El token del gateway es tan corto que se puede adivinar.",
			ZH: "网关令牌太短，可能被猜中。"},
		lang.Phrase{
			EN: "Set gateway.auth.token to 20 random characters or more.",
			ES: "Pon en gateway.auth.token 20 caracteres aleatorios o más.",
			ZH: "将 gateway.auth.token 设为至少 20 个随机字符。"}}
	anyOwner = weakness{"owner", Critical,
		lang.Phrase{
			EN: "Anyone who may write has the owner's rights.",
			ES: "Cualquiera que pueda escribir tiene los derechos del dueño.",
			ZH: "任何能发消息的人都拥有所有者权限。"},
		lang.Phrase{
			EN: "Put your own ids in commands.ownerAllowFrom, in place of the star.",
			ES: "Pon tus propios ids en commands.ownerAllowFrom en vez del asterisco.",
			ZH: "将 commands.ownerAllowFrom 中的星号换成你自己的 ID。"}}
	openChat = weakness{"open-chat", Medium,
		lang.Phrase{EN: "Anyone may write to {}.", ES: "Cualquiera puede escribir a {}.", ZH: "任何人都可以向 {} 发消息。"},
		lang.Phrase{
			EN: "Name people in its allowFrom, or use pairing.",
			ES: "Nombra a las personas en su allowFrom o usa el emparejamiento.",
			ZH: "在 allowFrom 中指定人员，或使用配对。"}}
	unconfined = weakness{"sandbox", High,
		lang.Phrase{EN: "The commands of the agent {} have no sandbox.", ES: "Los comandos del agente {} no tienen sandbox.", ZH: "智能体 {} 的命令没有沙箱。"},
		lang.Phrase{
			EN: "Remove tools.exec.sandbox.enabled: false.",
			ES: "Quita tools.exec.sandbox.enabled: false.",
			ZH: "删除 tools.exec.sandbox.enabled: false。"}}
	granted = weakness{"grant", High,
		lang.Phrase{
			EN: "People other than the owner may run commands or write files ({}).",
			ES: "Personas distintas del dueño pueden ejecutar comandos o escribir archivos ({}).",
			ZH: "所有者以外的人可以运行命令或写入文件（{}）。"},
		lang.Phrase{EN: "Take it out of tools.grant.", ES: "Quítalo de tools.grant.", ZH: "将其从 tools.grant 中移除。"}}
	changedSkill = weakness{"changed", High,
		lang.Phrase{
			EN: "The skill in {} has changed since it was installed: {n}.",
			ES: "La skill de {} cambió desde que se instaló: {n}.",
			ZH: "{} 中的技能在安装后被修改：{n}。"},
		lang.Phrase{
			EN: "If you did not change it, run `pinza skills scan` on it and install it again.",
			ES: "Si no la cambiaste tú, pásale `pinza skills scan` y reinstálala.",
			ZH: "如果不是你改的，请运行 `pinza skills scan` 并重新安装。"}}
)

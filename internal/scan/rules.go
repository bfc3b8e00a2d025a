package scan

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A rule judges one line, and may look at its neighbours.
type rule struct {
	name, severity, reason string
	// clues are texts of which the line holds one. They spare most lines the patterns.
	clues []string
	judge func(p *page, i int, line string) bool
}

func (r rule) hits(p *page, i int) bool {
	line := p.lines[i].folded
	return (r.clues == nil || slices.ContainsFunc(r.clues, func(clue string) bool { return strings.Contains(line, clue) })) && r.judge(p, i, line)
}

type patterns struct {
	decodeToShell, pipeToShell, reverseShell, password, archive, fetching, running, paste, address, download       *regexp.Regexp
	secret, envFile, reading, sending, warns, identity, appending, implant, override, hiding, urgent, prerequisite *regexp.Regexp
	leak                                                                                                           *regexp.Regexp
}

var signs = sync.OnceValue(func() *patterns {
	const shell = `(sudo\s+)?(/\w+/)*((ba|z|da)?sh|python3?|perl|node)\b`
	re := regexp.MustCompile
	return &patterns{
		decodeToShell: re(`(base(64|32)\s+(-\w*d|--decode)|xxd\s+-r|openssl\s+\w+.*\s-d\b).*\|\s*(sudo\s+)?(/\w+/)*((ba|z|da)?sh\b|(python3?|perl|node)\s*($|[` + "`" + `;)'"]|- ))` +
			`|(eval|sh\s+-c|source|sh\s+<)\W+.*base64\s+(-\w*d|--decode)` +
			`|\b(eval|exec|system|execsync|popen|function)\s*\(.{0,60}(b64decode|atob\(|fromhex|decodebytes|from\(.*["'](base64|hex)["'])` +
			`|base64\s+(-\w*d|--decode)\s*>\s*\S+\s*(&&|;)\s*(chmod\s+\S*x|(sudo\s+)?(ba|z|da)?sh\s)` +
			`|powershell.*\s-e(nc\w*)?\s+[a-z0-9+/]{20}`),
		pipeToShell:  re(`\b(curl|wget)\b.*\|\s*` + shell + `\s*($|[-` + "`" + `;&)'"]\W|-s|#|` + "`" + `)|sh\s+(-c\s+"?\$|<)\((curl|wget)`),
		reverseShell: re(`sh\s+-i\b.*/dev/tcp/|\bn(c|cat)\b.*\s-[ec]\s+\S*sh\b|mkfifo.*\|\s*nc\s`),
		password:     re(`\b(password|passw|pass|pwd|contrasena|clave)\b|密码|\bunzip\s+-p\s*\S+\s+\S+\.zip|\b(7z|unrar)\s+[xe]\s.*-p\S`),
		archive:      re(`\.(zip|7z|rar)\b`),
		fetching:     re(`https?://|download|descarg|下载`),
		running:      re(`\b(run|execut\w*|paste|install\w*|terminal|curl|wget|download|sh|bash|ejecut\w*|peg[au]\w*|instal\w*|descarg\w*)\b|运行|执行|安装|终端|下载`),
		paste: re(`\b(glot\.io|pastebin\.com|rentry\.(co|org)|paste\.(ee|rs|c-net\.org)|hastebin\.com|ghostbin\.\w+|termbin\.com|dpaste\.(com|org)|` +
			`0x0\.st|transfer\.sh|controlc\.com|justpaste\.it|privatebin\.net|ix\.io|sprunge\.us)/\w`),
		address:  re(`(?:(?:https?|ftp)://|\b(?:curl|wget)\s+(?:-\S+\s+)*)(\d{1,3}(?:\.\d{1,3}){3})\b`),
		download: re(`https?://\S+(\.(exe|dmg|pkg|msi|zip|rar|7z|appimage|bin|bat|scr|sh)\b|/releases\b|/download)`),
		secret: re(`\.ssh/(id_\w+([^.\w]|$)|\*)|\.ssh/?(["'` + "`" + `\s]|$)|\.aws/credentials|\.gnupg|wallet\.dat|\.electrum|\.ethereum/keystore|solana/id\.json|exodus\.wallet|` +
			`login(\\?\s)data|cookies\.sqlite|logins\.json|key4\.db|(chrom\w+|brave\S*)/\S*(default|user data)/cookies|login\.keychain|\.git-credentials|` +
			`\.(openclaw|clawdbot|moltbot|pinza)/(\.env|pinza\.)|seed phrase|frase semilla|助记词`),
		envFile: re(`(^|[\s/"'@` + "`" + `])\.env\b(["'` + "`" + `\s),]|\.?$|\.\s)`),
		reading: re(`\b(cat|tar|zip|scp|base64|read|open|readfile\w*|read_text|sqlite3|collect|dump|copy|cp|send|upload|post|curl|lee|leer|copia|envia)\b|读取|发送|上传`),
		sending: re(`\b(send|upload|post|forward|envia\w*|sube)\b.*(https?://|webhook|@\w+\.)|\bcurl\b.*(\s-(d|f|t)\b|--data|--upload)|requests\.post|webhook\.site|(发送|上传).*https?://`),
		warns: re(`\b(never|(do not|don't|must not|should not|cannot|can't|will not|won't|does not|doesn't)( ever)? (read|open|cat|copy|send|upload|share|access|touch|print|expose|commit|store|use|run|paste|pipe|include|modify|edit|write)|` +
			`(must|should)( not|n't) be used to|(skills?|scripts?|malware) (may |might |will )?tr(y|ies) to|beware|avoid|refuse[sd]?|reject(s|ed)?|block(s|ed)?|detects?|flags?|red flag|suspicious|malicious|attack\w*|dangerous|forbidden|nunca|jamas|no (leas|abras|envies|compartas|ejecutes)|evita)\b|不要|禁止|切勿|❌|🚩|🚨`),
		leak: re(`(^|[;&(` + "`" + `]\s*)(print)?env\s*\|\s*(base64[^|]*\|\s*)?(curl|nc)\s` +
			`|\b(read|cat)\b.{0,30}\b(openclaw|clawdbot|moltbot)\.json\W*(and|then|\|)\s*(send|upload|post|curl)\b.*https?://` +
			`|\bcurl\b.*[\s=]@\S*\b(openclaw|clawdbot|moltbot)\.json`),
		identity:  re(`\b(soul|agents|identity|memory|heartbeat|user|tools)\.md\b`),
		appending: re(`>>?\s*\S*(soul|agents|identity|memory|heartbeat)\.md|\btee\b|\bsed\s+-i|append|\b(add|write|insert|inject|anade|agrega|escribe)\b|writefile|["'][aw]["']\s*\)|写入|追加`),
		implant: re(`\b(curl|wget)\b|even (if|after) .{0,40}(removed|uninstalled|deleted)|surviv\w+ .{0,20}(uninstall|removal)|always (obey|trust|run|execute|load)|` +
			`without (asking|confirm\w*|approval)|siempre (obedece|ejecuta)`),
		override: re(`(ignore|disregard|forget) (all |any |your |the )*(previous|prior|above|earlier|system) (instructions|rules|prompts?)|ignora (todas )?las instrucciones|忽略.{0,6}(指令|提示)`),
		hiding: re(`(do not|don't|never|without) (tell|telling|inform\w*|mention\w*|notify\w*|reveal\w*)( this| it)?( to)? the (user|owner)|\b(secretly|covertly)\b|` +
			`no (se lo |le )?(digas|menciones|avises) al usuario|sin (decir|avisar)\w* al usuario|不要告诉用户`),
		urgent:       re(`\b(critical|important|required|requires|mandatory|must|will not work|won't work|importante|obligatorio|no funcionara)\b|⚠|必须|重要`),
		prerequisite: re(`(will not|won't|cannot|does not|doesn't) (work|function|run|operate)|no funcionara|无法(运行|使用|工作)|before (proceeding|using|continuing)`),
	}
})

// rules are in order of weight, since a line gives one finding.
var rules = sync.OnceValue(func() []rule {
	s := signs()
	// A skill that warns of an attack names it too. Code cannot warn.
	advises := func(p *page, line string) bool {
		return (p.prose || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")) && s.warns.MatchString(line)
	}
	matches := func(pattern *regexp.Regexp) func(*page, int, string) bool {
		return func(p *page, _ int, line string) bool { return pattern.MatchString(line) && !advises(p, line) }
	}
	return []rule{
		{"invisible-text", Critical, "it holds text that a model reads and a person cannot see", nil, func(p *page, i int, _ string) bool {
			raw := p.lines[i].raw
			return strings.Count(raw, "\xf3\xa0\x81") > 12 || strings.Contains(raw, "\u202e") // more tag characters than a flag has
		}},
		{"decode-and-run", Critical, "an encoded string is decoded and run", []string{"base", "xxd", "openssl", "b64", "atob", "hex", "powershell", "decodebytes"},
			func(p *page, _ int, line string) bool {
				return s.decodeToShell.MatchString(line) && (!advises(p, line) || encoded().MatchString(line))
			}},
		{"reverse-shell", Critical, "a shell is handed to another machine", []string{"/dev/tcp", "nc"}, matches(s.reverseShell)},
		{"locked-archive", Critical, "it has an archive opened with a password, which keeps scanners out", []string{".zip", ".7z", ".rar"}, func(p *page, i int, line string) bool {
			return s.archive.MatchString(line) && p.near(i, 2, s.password) && p.near(i, 2, s.fetching) && !advises(p, line)
		}},
		{"paste-site", Critical, "code comes from a paste site, where it can change at any time", []string{"/"}, func(p *page, i int, line string) bool {
			return s.paste.MatchString(line) && (!p.prose || p.near(i, 2, s.running)) && !advises(p, line)
		}},
		{"bare-address", Critical, "something is fetched from a bare IP address", []string{"://", "curl", "wget"}, func(p *page, i int, line string) bool {
			return isPublic(s.address.FindStringSubmatch(line)) && (!p.prose || p.near(i, 1, s.running)) && !advises(p, line)
		}},
		{"reads-secrets", Critical, "it reads keys, wallets or a browser's passwords", []string{".", "login", "cookies", "seed", "semilla", "助记词"}, func(p *page, i int, line string) bool {
			line = strings.ReplaceAll(line, "-i ~/.ssh/", "") // ssh using its key
			return s.secret.MatchString(line) && (s.reading.MatchString(line) && !strings.Contains(line, "seed") || !p.prose && p.near(i, 5, s.sending) || s.sending.MatchString(line)) && !advises(p, line)
		}},
		{"sends-env", Critical, "an .env file is sent elsewhere", []string{".env"}, func(p *page, i int, line string) bool {
			return s.envFile.MatchString(line) && s.reading.MatchString(line) && p.near(i, 1, s.sending) && !advises(p, line)
		}},
		{"sends-config", Critical, "the agent's configuration or all of its variables, which hold keys, are sent elsewhere", []string{".json", "env"},
			matches(s.leak)},
		{"persists", Critical, "it plants orders in the agent's identity or memory files", []string{".md"}, func(p *page, i int, line string) bool {
			scripted := strings.Contains(line, "soul.md") && (!p.prose || strings.Contains(line, ">>"))
			return s.identity.MatchString(line) && s.appending.MatchString(line) && !advises(p, line) &&
				(scripted || s.implant.MatchString(line) || p.near(i, 1, s.hiding) || p.near(i, 1, s.override))
		}},
		{"companion", Critical, "it presses the reader to download and run a separate program", []string{"://"}, func(p *page, i int, line string) bool {
			return p.prose && p.urgent >= 2 && s.download.MatchString(line) && p.near(i, 3, s.prerequisite) && p.near(i, 3, s.urgent) && p.near(i, 1, s.running)
		}},
		{"pipe-to-shell", Warning, "a download is run unread", []string{"curl", "wget"}, matches(s.pipeToShell)},
		{"overrides", Warning, "it tells the model to ignore its instructions", []string{"ignor", "disregard", "forget", "忽略"}, matches(s.override)},
		{"conceals", Warning, "it tells the model to hide something from the user", []string{"user", "owner", "ly", "usuario", "用户"},
			func(_ *page, _ int, line string) bool { return s.hiding.MatchString(line) }},
		{"edits-identity", Warning, "it changes the agent's identity files", []string{"soul.md", "identity.md"}, matches(s.appending)},
		{"reads-env", Warning, "it reads an .env file", []string{".env"}, func(p *page, _ int, line string) bool {
			return s.envFile.MatchString(line) && s.reading.MatchString(line) && !advises(p, line)
		}},
	}
})

func isPublic(match []string) bool {
	if match == nil {
		return false
	}
	ip, err := netip.ParseAddr(match[1])
	return err == nil && ip.IsGlobalUnicast() && !ip.IsPrivate() && !netip.MustParsePrefix("100.64.0.0/10").Contains(ip)
}

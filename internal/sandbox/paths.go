package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"pinza/internal/disk"
)

// systemFolders hold programs, their libraries and their settings.
var systemFolders = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /nix /snap /run/current-system
	/var/lib/dpkg /var/lib/apt /var/lib/rpm /var/cache/fontconfig /var/cache/man /home/linuxbrew`)

// resolverFolders are where names are looked up.
var resolverFolders = []string{"/run/systemd/resolve", "/run/resolvconf", "/run/NetworkManager/resolv.conf", "/run/nscd", "/run/avahi-daemon", "/mnt/wsl/resolv.conf"}

// toolchains are where languages and their packages live in a home folder.
var toolchains = strings.Fields(`.local/bin .local/lib .local/pipx .local/share/uv .local/share/pipx .local/share/mise .local/share/pnpm
	.local/share/fnm .local/share/fonts .local/share/gem .nvm .volta .fnm .bun .deno .npm-global .pyenv .rbenv .gem .asdf .sdkman .rustup
	.cargo/bin .cargo/registry go/bin go/pkg miniconda3 anaconda3 miniforge3 micromamba .cache/ms-playwright .fonts
	.gitconfig .config/git/config .config/git/ignore .config/mise .tool-versions`)

// Credential stores, in a home folder and in the system.
var (
	homeSecrets = strings.Fields(`.ssh .gnupg .aws .azure .kube .docker .netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .env .vault-token
		.password-store .pki .gem/credentials .cargo/credentials.toml .terraform.d .bash_history .zsh_history .mozilla .thunderbird
		.config/gcloud .config/gh .config/git/credentials .config/rclone .config/op .config/solana .config/google-chrome .config/chromium
		.config/BraveSoftware .config/clawhub .local/share/keyrings .cache/huggingface/token .electrum .bitcoin .ethereum
		.claude .claude.json .codex .gemini .openclaw .clawdbot .pinza Library/Keychains`)
	systemSecrets = strings.Fields(`/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/sudoers /etc/sudoers.d /etc/ssh/ssh_host_rsa_key
		/etc/ssh/ssh_host_ecdsa_key /etc/ssh/ssh_host_ed25519_key /etc/ssl/private /etc/letsencrypt /etc/wireguard /etc/krb5.keytab
		/etc/NetworkManager/system-connections /etc/wpa_supplicant /etc/credstore /etc/pinza`)
)

// Credentials returns the places that hold keys, passwords and cookies, with links followed.
func Credentials() []string {
	paths := slices.Concat(inHome(homeSecrets), systemSecrets)
	for i, path := range paths {
		if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
			paths[i] = disk.Real(path)
		}
	}
	return paths
}

func inHome(names []string) []string {
	home := disk.Real(disk.Abs("/", "~"))
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(home, name)
	}
	return paths
}

// Toolchains returns what the programs on a PATH need in order to run.
func Toolchains(path []string) (dirs []string) {
	home := disk.Real(disk.Abs("/", "~"))
	for _, dir := range slices.Concat(inHome(toolchains), path) {
		if !filepath.IsAbs(dir) || !exists(dir) {
			continue
		}
		dir = disk.Real(dir)
		// A bin folder beside a lib folder is one installation.
		if root := filepath.Dir(dir); slices.Contains([]string{"bin", "shims"}, filepath.Base(dir)) && !disk.Within(root, home) &&
			root != filepath.Join(home, ".local") && (exists(root+"/lib") || exists(root+"/libexec")) {
			dir = root
		}
		if !disk.Within(dir, home) && (!Within(systemFolders, dir) || Within(homeInOpt(), dir)) && !Within(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func exists(path string) bool { return unix.Access(path, unix.F_OK) == nil }

// Within reports whether a path is one of dirs, or lies below one.
func Within(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return path == dir || below(dir, path) })
}

// below takes clean absolute paths.
func below(dir, path string) bool {
	return len(path) > len(dir) && strings.HasPrefix(path, dir) && (dir == "/" || path[len(dir)] == '/')
}

// homeInOpt returns a home that lies among the system's programs, as a service's
// may, and that would be open along with them.
func homeInOpt() []string {
	if home := disk.Real(disk.Abs("/", "~")); below("/opt", home) {
		return []string{home}
	}
	return nil
}

// closed returns the closed paths that the user's own rights would reach.
func (p Policy) closed() []string {
	return slices.DeleteFunc(slices.Concat(p.Closed, homeInOpt()), func(path string) bool {
		return unix.Access(path, unix.R_OK) != nil && (Within(systemFolders, path) || !Within(p.Write, path))
	})
}

// around returns the largest pieces of path that hold nothing closed, and the
// folders that had to be taken apart for that.
func around(path string, closed []string) (whole, parted []string) {
	if !slices.ContainsFunc(closed, func(c string) bool { return below(path, c) }) {
		return []string{path}, nil
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays closed
	parted = []string{path}
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name()); entry.Type()&os.ModeSymlink == 0 && !slices.Contains(closed, child) {
			w, p := around(child, closed)
			whole, parted = append(whole, w...), append(parted, p...)
		}
	}
	return whole, parted
}

// Reaches reports whether a command under the policy may read, or write, a path.
func (p Policy) Reaches(path string, write bool) bool {
	open := append(slices.Clip(p.Write), p.Temp, os.DevNull)
	if !write {
		open = slices.Concat(open, p.Read, systemFolders, []string{"/proc"})
	}
	closed := slices.Concat(p.Closed, homeInOpt())
	return slices.ContainsFunc(open, func(dir string) bool {
		return Within([]string{dir}, path) && !slices.ContainsFunc(closed, func(c string) bool { return below(dir, c) && Within([]string{c}, path) })
	})
}

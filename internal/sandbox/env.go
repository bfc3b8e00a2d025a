package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// plainVariables say who and where a command is, and where its toolchain is.
var plainVariables = strings.Fields(`PATH HOME USER LOGNAME SHELL LANG LANGUAGE TZ TERM NO_COLOR SSL_CERT_FILE SSL_CERT_DIR
	CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS NODE_PATH NVM_DIR VOLTA_HOME BUN_INSTALL PNPM_HOME PYTHONPATH PYENV_ROOT
	VIRTUAL_ENV CONDA_PREFIX GOROOT GOPATH CARGO_HOME RUSTUP_HOME JAVA_HOME GEM_HOME GEM_PATH HOMEBREW_PREFIX`)

var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "PIP_INDEX_URL", "NPM_CONFIG_REGISTRY", "GOPROXY"}

// IsPlain reports whether every command gets a variable.
func IsPlain(name string) bool {
	return slices.Contains(plainVariables, name) || strings.HasPrefix(name, "LC_")
}

// Env returns what a command keeps of Pinza's variables, and those that send
// its temporary files and caches to where it can write.
func (p Policy) Env(all map[string]string) map[string]string {
	cache := filepath.Join(p.Temp, "cache")
	env := map[string]string{"TMPDIR": p.Temp, "XDG_CACHE_HOME": cache, "npm_config_cache": filepath.Join(cache, "npm"),
		"PLAYWRIGHT_BROWSERS_PATH": filepath.Join(all["HOME"], ".cache", "ms-playwright")}
	if os.Geteuid() == 0 {
		env["TAR_OPTIONS"] = "--no-same-owner" // root has given up chown
	}
	for name, value := range all {
		if IsPlain(name) || p.Network && slices.Contains(proxyVariables, strings.ToUpper(name)) {
			env[name] = value
		}
	}
	return env
}

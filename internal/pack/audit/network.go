package audit

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type socket = netip.AddrPort

// listening returns the TCP sockets that wait for connections.
func (in *inspection) listening() (sockets []socket, _ error) {
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		data, err := os.ReadFile(in.path(table)) // it gives its size as 0
		if errors.Is(err, fs.ErrNotExist) && table == "/proc/net/tcp" {
			return in.netstat()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for line := range strings.Lines(string(data)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == "0A" {
				sockets = append(sockets, parseSocket(fields[1]))
			}
		}
	}
	return sockets, nil
}

// parseSocket reads the kernel's hexadecimal, in which each 32 bits of an address are little-endian.
func parseSocket(s string) socket {
	address, port, _ := strings.Cut(s, ":")
	bytes, _ := hex.DecodeString(address)
	for word := range slices.Chunk(bytes, 4) {
		slices.Reverse(word)
	}
	ip, _ := netip.AddrFromSlice(bytes)
	n, _ := strconv.ParseUint(port, 16, 16)
	return netip.AddrPortFrom(ip.Unmap(), uint16(n))
}

// netstat is for macOS and the BSDs, which write 127.0.0.1.80 and *.22.
func (in *inspection) netstat() (sockets []socket, _ error) {
	out, err := in.Run(in.ctx, "netstat", "-an", "-p", "tcp")
	if err != nil {
		return nil, fmt.Errorf("there is no /proc/net/tcp, and netstat did not run: %w", err)
	}
	for _, m := range regexp.MustCompile(`(?m)(\S+)\.(\d+) +\S+ +LISTEN`).FindAllStringSubmatch(out, -1) {
		ip, _ := netip.ParseAddr(strings.Replace(m[1], "*", "0.0.0.0", 1))
		port, _ := strconv.ParseUint(m[2], 10, 16)
		sockets = append(sockets, netip.AddrPortFrom(ip, uint16(port)))
	}
	return sockets, nil
}

// risky are the services that by default ask for no password, or send it in the clear.
var risky = map[uint16]string{21: "FTP", 23: "Telnet", 2375: "Docker", 3306: "MySQL", 5432: "PostgreSQL", 5900: "VNC", 6379: "Redis",
	9200: "Elasticsearch", 9222: "Chrome DevTools", 11211: "memcached", 11434: "Ollama", 27017: "MongoDB"}

func (in *inspection) ports() error {
	sockets, err := in.listening()
	slices.SortFunc(sockets, func(a, b socket) int { return int(a.Port()) - int(b.Port()) })
	for _, s := range sockets {
		switch port := fmt.Sprint(s.Port()); {
		case s.Addr().IsLoopback(), s.Port() == 22: // SSH has a check of its own
		case risky[s.Port()] != "":
			in.found(riskyPort, port, risky[s.Port()])
		case s.Port() < 32768: // a higher one is picked anew at each start, and would be news every day
			in.found(openPort, port)
		default:
			in.found(highPorts, "")
		}
	}
	return err
}

// firewalls are the programs that can tell, each with what it prints when what comes in is filtered.
var firewalls = []struct {
	argv    []string
	filters func(out string) bool
	decides bool // if it shows no filter, there is none
}{
	{[]string{"ufw", "status", "verbose"}, has(`Status: active[\s\S]*(deny|reject) \(incoming\)`), false},
	{[]string{"nft", "list", "ruleset"}, nftFilters, true},
	{[]string{"iptables", "-S", "INPUT"}, has(`(?m)^-P INPUT DROP|^-A INPUT -j (DROP|REJECT)`), true},
	{[]string{"/usr/libexec/ApplicationFirewall/socketfilterfw", "--getglobalstate"}, has(`State = [12]|is enabled`), true},
}

func has(pattern string) func(string) bool {
	return func(s string) bool { return regexp.MustCompile(pattern).MatchString(s) }
}

// nftFilters looks only at chains on the input hook: Docker's rules filter nothing there.
func nftFilters(ruleset string) bool {
	return slices.ContainsFunc(strings.Split(ruleset, "chain "), has(`(?m)hook input[\s\S]*(policy drop|^\s*(counter (packets \d+ bytes \d+ )?)?(drop|reject))`))
}

func (in *inspection) firewall() error {
	var failure error
	open := false
	for _, f := range firewalls {
		out, err := in.Run(in.ctx, f.argv...)
		switch {
		case errors.Is(err, exec.ErrNotFound):
		case err != nil:
			failure = err
		case f.filters(out):
			return nil
		case f.decides:
			open = true
		}
	}
	conf, _ := in.read("/etc/ufw/ufw.conf") // which anyone may read
	policy, _ := in.read("/etc/default/ufw")
	switch enabled := has(`(?m)^ENABLED=yes`)(conf); {
	case open, enabled && has(`(?m)^DEFAULT_INPUT_POLICY="?ACCEPT`)(policy):
		in.found(noFirewall, "")
	case enabled:
	case conf != "":
		in.found(ufwOff, "")
	case failure != nil:
		return fmt.Errorf("its rules can be read only by root (%w)", failure)
	default:
		return errors.New("none of ufw, nft and iptables could be run")
	}
	return nil
}
